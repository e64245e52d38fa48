package main

import (
	"context"
	"errors"
	"log"
	"time"
)

// Other builds fail or hang at times, and are given more tries. Ours gets one.
const (
	commandTries   = 15
	benchmarkTries = 6
	// stall is how long another build may go without a call to libvirt.
	stall = 45 * time.Second
)

var errStalled = errors.New("it stopped calling libvirt")

// watch measures a command, and ends it if another build stalls.
func (l *lab) watch(ctx context.Context, args ...string) (sample, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if !l.subject.ours && l.subject != floor {
		alarm := time.AfterFunc(stall, func() { cancel(errStalled) })
		defer alarm.Stop()
		l.relay.alarm.Store(alarm)
	}
	s, _, err := l.measure(ctx, args...)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return s, err
}

// persist measures the first run that succeeds, of a command that can be repeated.
func (l *lab) persist(ctx context.Context, args ...string) (sample, error) {
	for failed := 0; ; failed++ {
		s, err := l.watch(ctx, args...)
		if err == nil || l.subject.ours || failed == commandTries || ctx.Err() != nil {
			s.note = cell("after %d failures", int64(failed))
			return s, err
		}
	}
}

// attempt runs a benchmark, on a new host for each time that it stalls.
func (b bench) attempt(ctx context.Context, name string, s subject, run func(context.Context, *lab) error) (err error) {
	for range benchmarkTries {
		if err = b.inLab(ctx, s, run); !errors.Is(err, errStalled) {
			break
		}
		log.Printf("%s: %v", name, err)
	}
	return err
}
