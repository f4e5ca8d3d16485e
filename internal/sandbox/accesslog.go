package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"

	"prices-api/internal/sandbox/accesslog"
	"prices-api/internal/sandbox/gateway"
)

// keepAccessLog serves the log through CloudWatch Logs' API, and appends it to the file at path if there is one.
func (s *Sandbox) keepAccessLog(parts *gateway.Parts, path string) error {
	var out io.Writer
	if path != "" {
		if s.Door.Stage.AccessLogSetting.Format == "" {
			return errors.New("--access-log is given, but the stage writes no access log")
		}
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return fmt.Errorf("%w\n  give --access-log a file that can be written", err)
		}
		s.Cloud.OnClose(func() { _ = file.Close() }) // nothing is buffered
		out = file
	}
	log := accesslog.New(out, func(err error) { parts.Log.Printf("the access log's file ends here: %v", err) })
	s.Cloud.Serve("logs", "/", log)
	parts.AccessLog = log.Add
	return nil
}
