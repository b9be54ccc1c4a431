package load

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func ready(t *testing.T, spec string) Ready {
	t.Helper()
	r, err := ParseReady(spec)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestReady(t *testing.T) {
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1) < 3 || r.URL.RequestURI() != "/health?deep" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	address, output := server.Listener.Addr().String(), func() []byte { return []byte("starting\nlistening on 80\n") }
	for _, spec := range []string{server.URL + "/health?deep", address, "tcp://" + address, "log:^listening",
		`test "$A" = b`} {
		if err := ready(t, spec).wait(t.Context(), []string{"A=b"}, output); err != nil {
			t.Errorf("%s: %v", spec, err)
		}
	}
	if asked.Load() != 3 {
		t.Errorf("the page was ready at the third request, and got %d", asked.Load())
	}
	for _, spec := range []string{server.URL + "/other", "log:^never", "false"} {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		if ready(t, spec).wait(ctx, nil, output) == nil {
			t.Errorf("%s is ready", spec)
		}
		cancel()
	}
	if err := ready(t, server.URL).CheckUnused(t.Context()); err == nil ||
		!strings.Contains(err.Error(), "already listening on "+address) {
		t.Errorf("with the port taken: %v", err)
	}
}
