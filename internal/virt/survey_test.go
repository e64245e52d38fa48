package virt

import (
	"context"
	"errors"
	"maps"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// surveyedHost is read at the start of each search, which then takes its time.
type surveyedHost struct {
	client      *Client
	searchTakes time.Duration

	mu       sync.Mutex
	objects  map[string]int
	failure  error
	searches int
}

func (h *surveyedHost) set(objects map[string]int, failure error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.objects, h.failure = objects, failure
}

func (h *surveyedHost) search(_ context.Context, known map[string]int) (map[string]int, error) {
	defer time.Sleep(h.searchTakes)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.searches++
	found := maps.Clone(h.objects)
	for key := range found {
		if value, ok := known[key]; ok {
			found[key] = value
		}
	}
	return found, h.failure
}

func (h *surveyedHost) survey(t *testing.T, depth Depth) (map[string]int, error) {
	t.Helper()
	found := map[string]int{}
	return found, Survey[string, int]{Search: h.search}.Visit(t.Context(), h.client, depth, func(key string, value int) { found[key] = value })
}

func (h *surveyedHost) assertShows(t *testing.T, depth Depth, want map[string]int) {
	t.Helper()
	found, err := h.survey(t, depth)
	assert.NoError(t, err) //nolint:testifylint // It runs on other goroutines too.
	assert.Equal(t, want, found)
}

func TestNewsAreSeenAtOnceAndOthersEditsSoon(t *testing.T) {
	for searchTakes, life := range map[time.Duration]time.Duration{time.Millisecond: 20 * time.Millisecond, 10 * time.Second: time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			h := &surveyedHost{client: New(nil), searchTakes: searchTakes, objects: map[string]int{"ours": 1, "deleted": 1, "theirs": 1}}
			h.assertShows(t, News, h.objects)

			h.set(map[string]int{"ours": 2, "new": 2, "theirs": 2}, nil)
			h.client.noteChange("ours")
			h.client.noteChange(7)
			time.Sleep(life)
			h.assertShows(t, News, map[string]int{"ours": 2, "new": 2, "theirs": 1})
			h.assertShows(t, News, h.objects)
		})
	}
}

func TestCallersShareOnlyASearchThatBeganAfterTheirCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := &surveyedHost{client: New(nil), searchTakes: time.Second, objects: map[string]int{"theirs": 1}}
		var callers sync.WaitGroup
		callers.Go(func() { h.assertShows(t, Everything, map[string]int{"theirs": 1}) })
		synctest.Wait()

		h.set(map[string]int{"theirs": 2}, nil)
		callers.Go(func() { h.assertShows(t, News, map[string]int{"theirs": 1}) })
		synctest.Wait()
		for range 10 {
			callers.Go(func() { h.assertShows(t, Everything, map[string]int{"theirs": 2}) })
		}
		callers.Wait()
		assert.Equal(t, 3, h.searches)
	})
}

func TestAFailedSearchIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := &surveyedHost{client: New(nil), searchTakes: time.Second, objects: map[string]int{"a": 1}}
		h.assertShows(t, News, h.objects)

		cut := errors.New("cut")
		h.set(map[string]int{"a": 1, "half read": 0}, cut)
		_, err := h.survey(t, News)
		require.ErrorIs(t, err, cut)

		h.set(map[string]int{"a": 1, "half read": 1}, nil)
		h.assertShows(t, News, h.objects)
	})
}
