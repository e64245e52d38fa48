package virt

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Survey is a search of the whole host, such as for the users of a volume. Each
// caller gets what a search found that began after its call, and callers who wait
// together share one.
type Survey[K comparable, V any] struct {
	Name string
	// Search lists the objects, and reads those that are not known. Their keys are
	// UUIDs for domains, and handles for volumes.
	Search func(ctx context.Context, known map[K]V) (map[K]V, error)
}

// Depth is how much a [Survey] reads.
type Depth bool

const (
	// Everything reads each object.
	Everything Depth = true
	// News reads the objects that are new, or that this client has changed. To read
	// the rest for each resource would take time by the square of their number, so it
	// does that once in [surveyLife] times as long as it takes.
	News Depth = false
)

const (
	surveyLife        = 20
	longestSurveyLife = time.Minute
)

// expiry is for a search that has just ended.
func expiry(began time.Time) time.Time {
	return time.Now().Add(min(surveyLife*time.Since(began), longestSurveyLife))
}

// findings are a survey's. The lock of its name guards all but the first two.
type findings[K comparable, V any] struct {
	begun   atomic.Int64
	changed sync.Map

	found map[K]V
	// last holds the number of the last search that had at least each depth.
	last    map[Depth]int64
	expires time.Time
}

func (f *findings[K, V]) noteChange(key any) {
	if key, ok := key.(K); ok {
		f.changed.Store(key, true)
	}
}

// noteChange tells the surveys of an object that may just have changed.
func (c *Client) noteChange(key any) {
	for _, f := range c.surveys.Range {
		f.(interface{ noteChange(any) }).noteChange(key)
	}
}

// Visit calls visit for each object, in no order.
func (s Survey[K, V]) Visit(ctx context.Context, c *Client, depth Depth, visit func(K, V)) error {
	stored, _ := c.surveys.LoadOrStore(s.Name, &findings[K, V]{last: map[Depth]int64{}})
	f := stored.(*findings[K, V])
	begunBefore := f.begun.Load()
	unlock, err := c.Lock(ctx, "survey "+s.Name)
	if err != nil {
		return err
	}
	defer unlock()
	if f.last[depth] <= begunBefore {
		if err := s.search(ctx, f, depth); err != nil {
			return err
		}
	}
	for key, value := range f.found {
		visit(key, value)
	}
	return nil
}

func (s Survey[K, V]) search(ctx context.Context, f *findings[K, V], depth Depth) (err error) {
	number, began := f.begun.Add(1), time.Now()
	if depth == Everything || began.After(f.expires) {
		depth, f.found = Everything, nil
	}
	for key := range f.changed.Range {
		f.changed.Delete(key)
		delete(f.found, key.(K))
	}
	if f.found, err = s.Search(ctx, f.found); err != nil {
		f.found = nil
		clear(f.last)
		return err
	}
	f.last[News], f.last[depth] = number, number
	if depth == Everything {
		f.expires = expiry(began)
	}
	return nil
}
