package sandbox

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"

	"prices-api/internal/sandbox/faults"
)

// A Topic stands in for SNS. What is published to the alarm topic is logged and kept, and goes nowhere.
type Topic struct {
	name string
	log  *slog.Logger

	mu       sync.Mutex
	messages []string
}

// Operation is the only one that is modelled.
func (*Topic) Operation(*http.Request) string { return "Publish" }

func (t *Topic) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const longestSubject = 99
	subject, message := r.FormValue("Subject"), r.FormValue("Message")
	isOurs := r.FormValue("Action") == "Publish" && strings.HasSuffix(r.FormValue("TopicArn"), ":"+t.name)
	if !isOurs || len(subject) > longestSubject {
		faults.WriteError(w, http.StatusBadRequest, "InvalidParameter", "The sandbox models only Publish, to "+t.name)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.messages = append(t.messages, fmt.Sprint(subject, "\n", message))
	t.log.Info("a notice was published", "subject", subject)
	_, _ = io.WriteString(w, "<PublishResponse><PublishResult></PublishResult></PublishResponse>")
}

// Notices returns the subject and text of each message that upkeep has published, oldest first.
func (s *Sandbox) Notices() []string {
	topic := s.Clock.schedule.topic
	topic.mu.Lock()
	defer topic.mu.Unlock()
	return slices.Clone(topic.messages)
}
