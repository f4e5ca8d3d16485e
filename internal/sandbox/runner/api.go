package runner

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

// maxReply is Lambda's limit.
const maxReply = 6 << 20

func (i *instance) runtimeAPI() http.Handler {
	const root = "/2018-06-01/runtime"
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+root+"/invocation/next", i.next)
	mux.HandleFunc("POST "+root+"/invocation/{id}/response", i.respond)
	mux.HandleFunc("POST "+root+"/invocation/{id}/error", i.fail)
	mux.HandleFunc("POST "+root+"/init/error", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(i.function.Output, "The handler could not start: %v\n", readFailure(r))
		w.WriteHeader(http.StatusAccepted)
	})
	return mux
}

func (i *instance) next(w http.ResponseWriter, r *http.Request) {
	select {
	case <-r.Context().Done():
	case taken := <-i.calls:
		i.mu.Lock()
		i.current = taken
		i.mu.Unlock()
		deadline := time.Now().Add(i.function.Timeout)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Lambda-Runtime-Aws-Request-Id", taken.id)
		w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(deadline.UnixMilli(), 10))
		w.Header().Set("Lambda-Runtime-Invoked-Function-Arn", i.function.ARN)
		trace := fmt.Sprintf("Root=1-%08x-%024x;Sampled=0", deadline.Unix(), deadline.UnixNano())
		w.Header().Set("Lambda-Runtime-Trace-Id", trace)
		_, _ = w.Write(taken.event) // if the process has gone, invoke sees that
	}
}

func (i *instance) respond(w http.ResponseWriter, r *http.Request) {
	reply, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxReply))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		_, _ = io.Copy(io.Discard, r.Body) // or the runtime would see its connection break
		err = errors.New("its reply is above Lambda's limit of 6 MB")
	}
	i.finish(w, r, outcome{reply: reply, err: err})
}

func (i *instance) fail(w http.ResponseWriter, r *http.Request) {
	i.finish(w, r, outcome{err: readFailure(r)})
}

func (i *instance) finish(w http.ResponseWriter, r *http.Request, result outcome) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.current == nil || i.current.id != r.PathValue("id") {
		http.Error(w, "no such call is in progress", http.StatusBadRequest)
		return
	}
	i.current.outcome <- result
	i.current = nil
	w.WriteHeader(http.StatusAccepted)
}

func readFailure(r *http.Request) error {
	var failure struct{ ErrorType, ErrorMessage string }
	_ = json.NewDecoder(io.LimitReader(r.Body, maxReply)).Decode(&failure) // it has failed, whatever it sent
	return fmt.Errorf("%.100s: %.500q", cmp.Or(failure.ErrorType, "Error"), failure.ErrorMessage)
}
