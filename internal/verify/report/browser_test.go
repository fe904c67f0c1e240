//go:build browser

package report

import (
	"bytes"
	"context"
	"encoding/json"
	"html"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

// view is what testdata/measure.html finds at one width. Places are in pixels.
type view struct {
	Width, Injected      int
	Verdict              string
	Scrolls              bool
	Overflowing, Fetched []string
	Dip                  []float64
	Bands                [][2]float64
}

func TestInBrowser(t *testing.T) {
	for name, test := range map[string]struct {
		run     Run
		verdict string
		dips    bool
	}{
		"hostile": {hostileRun(t), "FAIL", true},
		"huge":    {hugeRun(t), "PASS", false},
		"empty":   {emptyRun(t), "INCONCLUSIVE", false},
	} {
		t.Run(name, func(t *testing.T) {
			for _, v := range measure(t, render(t, test.run)) {
				if v.Verdict != test.verdict {
					t.Errorf("at %dpx the first screen shows the verdict %q, want %q", v.Width, v.Verdict, test.verdict)
				}
				if v.Scrolls || len(v.Overflowing) > 0 {
					t.Errorf("at %dpx the page overflows: %v", v.Width, v.Overflowing)
				}
				if v.Injected > 0 || len(v.Fetched) > 0 {
					t.Errorf("text became %d elements, and the page fetched %v", v.Injected, v.Fetched)
				}
				if test.dips {
					checkBandsLieOnDip(t, v)
				}
			}
		})
	}
}

func checkBandsLieOnDip(t *testing.T, v view) {
	t.Helper()
	if len(v.Dip) != 2 || len(v.Bands) != 4 {
		t.Fatalf("got the dip %v and the bands %v, want a band in each of three charts and one lane", v.Dip, v.Bands)
	}
	for _, band := range v.Bands {
		if math.Abs(band[0]-v.Dip[0]) > 2 || math.Abs(band[1]-v.Dip[1]) > 2 {
			t.Errorf("at %dpx the downtime spans %v and the dip %v", v.Width, band, v.Dip)
		}
	}
}

var policy = regexp.MustCompile(`<meta http-equiv="Content-Security-Policy"[^>]*>`)

func measure(t *testing.T, page string) []view {
	t.Helper()
	// The policy would hide a request that the page should never have made.
	page = policy.ReplaceAllString(page, "")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			http.ServeFile(w, r, "testdata/measure.html")
		case "/report":
			_, _ = io.WriteString(w, page) // a page cut short fails the checks
		case "/favicon.ico": // the frames' parent has none
		default:
			t.Errorf("the page fetched %s", r.URL)
		}
	}))
	defer server.Close()

	dom := dumpDOM(t, server.URL)
	_, output, _ := strings.Cut(dom, "<output>")
	output, _, _ = strings.Cut(output, "</output>")
	var views []view
	if err := json.Unmarshal([]byte(html.UnescapeString(output)), &views); err != nil || len(views) != 2 {
		t.Fatalf("no measurements (%v) in:\n%s", err, dom)
	}
	return views
}

func dumpDOM(t *testing.T, url string) string {
	t.Helper()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root without it
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, findBrowser(t), append(args, url)...)
	cmd.Stderr, cmd.WaitDelay = &stderr, 10*time.Second
	dom, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(dom)
}

func findBrowser(t *testing.T) string {
	t.Helper()
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatalf("none of %v is on PATH", names)
	return ""
}
