package virt

import (
	"context"
	"time"
)

// Once fetches something once for each client, unless that fails.
func Once[T any](ctx context.Context, c *Client, key string, fetch func(context.Context) (T, error)) (value T, err error) {
	unlock, err := c.Lock(ctx, key)
	if err != nil {
		return value, err
	}
	defer unlock()
	if known, ok := c.facts.Load(key); ok {
		return known.(T), nil
	}
	if value, err = fetch(ctx); err == nil {
		c.facts.Store(key, value)
	}
	return value, err
}

// Lately makes a costly call, unless it was last made within [surveyLife] times as
// long as it took.
func (c *Client) Lately(ctx context.Context, key string, call func(context.Context) error) error {
	unlock, err := c.Lock(ctx, key)
	if err != nil {
		return err
	}
	defer unlock()
	began := time.Now()
	if expires, ok := c.facts.Load(key); ok && !began.After(expires.(time.Time)) {
		return nil
	}
	if err = call(ctx); err == nil {
		c.facts.Store(key, expiry(began))
	}
	return err
}
