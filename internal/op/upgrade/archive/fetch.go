package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"kafkaops/internal/fault"
)

// silenceLimit ends a download that has stopped, however long the whole download may take.
const silenceLimit = time.Minute

// IsURL reports whether a source has to be downloaded.
func IsURL(source string) bool {
	return strings.HasPrefix(source, "https://") || strings.HasPrefix(source, "http://")
}

// Name returns a source as it may be shown. It leaves out the parts of a URL that can hold a password or a signature.
func Name(source string) string {
	if !IsURL(source) {
		return source
	}
	parsed, err := url.Parse(source)
	if err != nil {
		return "the URL"
	}
	return parsed.Scheme + "://" + parsed.Host + parsed.Path
}

// Open inspects a file, or downloads a URL and inspects the download. The caller calls removeDownload when it is done.
// Open calls report after each read.
func Open(ctx context.Context, source, sum string, report func(Progress)) (a *Archive, removeDownload func(), err error) {
	if !IsURL(source) {
		a, err = inspect(ctx, source, source, sum, report)
		return a, func() {}, err
	}
	temporary, err := os.CreateTemp("", "kafkaops-archive-")
	if err != nil {
		return nil, nil, fmt.Errorf("cannot download the archive: %w", err)
	}
	removeDownload = func() { _ = os.Remove(temporary.Name()) }
	a, err = downloadAndInspect(ctx, source, sum, temporary, report)
	if err != nil {
		removeDownload()
	}
	return a, removeDownload, err
}

func downloadAndInspect(ctx context.Context, source, sum string, file *os.File, report func(Progress)) (*Archive, error) {
	err := errors.Join(download(ctx, source, file, report), file.Close())
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fault.New(fault.Unreachable, "cannot download %s: %w", Name(source), err)
	}
	return inspect(ctx, file.Name(), Name(source), sum, report)
}

func download(ctx context.Context, source string, to io.Writer, report func(Progress)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(silenceLimit, func() { cancel(fmt.Errorf("no data came for %s", silenceLimit)) })
	defer watchdog.Stop()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil {
		return errors.New("the URL is malformed") // The parser's own error may quote a password.
	}
	// Left to itself, the client would undo a Content-Encoding and so change the checksum.
	req.Header.Set("Accept-Encoding", "identity")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return errors.Unwrap(err) // The outer error repeats the whole URL.
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return errors.New(resp.Status)
	}
	if resp.ContentLength > MaxBytes {
		return errTooLarge
	}
	progress := &progressWriter{Progress{Step: Downloading, Total: max(0, resp.ContentLength)}, report}
	written, err := io.Copy(io.MultiWriter(to, watchdogResetter{watchdog}, progress), io.LimitReader(resp.Body, MaxBytes+1))
	if written > MaxBytes {
		return errTooLarge
	}
	return err
}

// watchdogResetter is a writer that only restarts a timer.
type watchdogResetter struct{ watchdog *time.Timer }

func (w watchdogResetter) Write(p []byte) (int, error) {
	w.watchdog.Reset(silenceLimit)
	return len(p), nil
}
