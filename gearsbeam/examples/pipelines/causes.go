package main

import (
	"context"
	"log/slog"
	"regexp"
	"sync/atomic"
)

// Beam puts a bundle's whole plan before the error of its DoFn.
var doFnFailure = regexp.MustCompile(`(?s).*DoFn\[[^\n]*\] failed:\n(.+)`)

// causes is a log that keeps only the first error of a DoFn. Prism may end a job with a later
// error, of a step that it started on partial data.
type causes struct {
	slog.Handler
	first atomic.Pointer[string]
}

func (*causes) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }

func (c *causes) WithAttrs([]slog.Attr) slog.Handler { return c }

func (c *causes) Handle(_ context.Context, r slog.Record) error {
	c.note(r.Message)
	return nil
}

func (c *causes) note(text string) {
	if match := doFnFailure.FindStringSubmatch(text); match != nil {
		c.first.CompareAndSwap(nil, &match[1])
	}
}

// explain gives the cause of a failed run.
func (c *causes) explain(err error) string {
	c.note(err.Error())
	if first := c.first.Load(); first != nil {
		return *first
	}
	return err.Error()
}
