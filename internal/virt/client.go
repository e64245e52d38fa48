// Package virt is libvirt's API as the engine needs it: calls take a context,
// a lost connection is noticed and made again, and errors have kinds.
package virt

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/digitalocean/go-libvirt"
)

// Target is a libvirt daemon that can be dialled.
type Target interface {
	Dial(ctx context.Context) (net.Conn, error)
	// Name is the URI that the daemon is asked to open.
	Name() string
	fmt.Stringer
}

// Client is one hypervisor. It connects on first use, and is safe for
// concurrent use.
type Client struct {
	connection
	calls   chan struct{}
	uploads chan struct{}
	locks   sync.Map // key to chan struct{}
	surveys sync.Map // name to *findings
	facts   sync.Map // see Once and Lately
}

// ConcurrentCalls is how many calls a client has under way. libvirtd reads no more
// from one that has five, and a place stays free so that a ping is answered.
const ConcurrentCalls = 4

const (
	// callLimit is generous because copying or allocating a volume is one call.
	callLimit = 2 * time.Hour
	// settleLimit is how long a cancelled call may take to finish after all.
	settleLimit   = 2 * time.Second
	queryAttempts = 3
)

// New returns a client for the target, without connecting.
func New(target Target) *Client {
	return &Client{
		connection: newConnection(target),
		calls:      make(chan struct{}, ConcurrentCalls),
		uploads:    make(chan struct{}, concurrentUploads),
	}
}

// Lock takes the lock of the given name, which this client's users share.
func (c *Client) Lock(ctx context.Context, name string) (unlock func(), err error) {
	lock, _ := c.locks.LoadOrStore(name, make(chan struct{}, 1))
	return acquire(ctx, lock.(chan struct{}))
}

func acquire(ctx context.Context, slots chan struct{}) (release func(), err error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// call makes one call, once. go-libvirt cannot cancel a call, so a cancelled one
// gets a moment to finish, lest a clean-up overtake it, and then goes unheard.
func call[T any](ctx context.Context, c *Client, rpc func(*libvirt.Libvirt) (T, error)) (T, error) {
	var none T
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	release, err := acquire(ctx, c.calls)
	if err != nil {
		return none, err
	}
	l, err := c.connected(ctx)
	if err != nil {
		release()
		return none, err
	}

	var value T
	done := make(chan error, 1)
	go func() {
		defer release()
		defer l.watch()()
		var err error
		value, err = rpc(l.rpc)
		done <- err
	}()
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(settleLimit):
			return none, context.Cause(ctx)
		}
	}
	if err = classify(err); err != nil && !Refused(err) && l.alive.Err() != nil {
		return none, c.disconnected(context.Cause(l.alive))
	}
	return value, err
}

// query is call for what is safe to repeat, and so rides out a restart of the
// daemon.
func query[T any](ctx context.Context, c *Client, rpc func(*libvirt.Libvirt) (T, error)) (T, error) {
	for attempt := 1; ; attempt++ {
		value, err := call(ctx, c, rpc)
		if !errors.Is(err, ErrDisconnected) || errors.Is(err, errSilent) || attempt == queryAttempts {
			return value, err
		}
	}
}

// do is call for what returns nothing.
func (c *Client) do(ctx context.Context, rpc func(*libvirt.Libvirt) error) error {
	_, err := call(ctx, c, func(l *libvirt.Libvirt) (struct{}, error) { return struct{}{}, rpc(l) })
	return err
}

func flag(on bool) int32 {
	if on {
		return 1
	}
	return 0
}
