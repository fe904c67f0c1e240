package archive_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kafkaops/internal/fault"
	"kafkaops/internal/op/upgrade/archive"
)

var core = file("k/libs/kafka_2.13-2.8.2.jar")

func file(name string) tar.Header { return tar.Header{Name: name, Mode: 0o644} }

func symlink(name, to string) tar.Header {
	return tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: to}
}

func pack(t *testing.T, headers ...tar.Header) []byte {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	entries := tar.NewWriter(compressed)
	for _, header := range headers {
		if err := entries.WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(entries.Close(), compressed.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func write(t *testing.T, contents []byte) string {
	name := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(name, contents, 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func sumOf(contents []byte) string { return fmt.Sprintf("%x", sha512.Sum512(contents)) }

func wantRefused(t *testing.T, contents []byte, sum, phrase string) {
	t.Helper()
	_, err := archive.Inspect(t.Context(), write(t, contents), "k.tgz", sum)
	if err == nil || fault.Of(err).Kind != fault.Usage || !strings.Contains(err.Error(), phrase) {
		t.Errorf("%v, want %q", err, phrase)
	}
}

func TestVersionComesFromTheBrokersJarInEitherLayout(t *testing.T) {
	for want, contents := range map[string][]byte{
		"k 2.8.2": pack(t, tar.Header{Typeflag: tar.TypeDir, Name: "./"}, file("./k/libs/kafka_2.13-2.8.2-sources.jar"), core),
		"c confluent-6.2.2": pack(t, file("c/share/java/kafka/kafka_2.13-6.2.2-ccs.jar"), file("c/share/java/ksql/kafka_2.13-6.1.0-ccs.jar"),
			symlink("c/share/java/kafka/kafka.jar", "kafka_2.13-6.2.2-ccs.jar"), symlink("c/bin/java", "../share/java")),
	} {
		a, err := archive.Inspect(t.Context(), write(t, contents), "k.tgz", sumOf(contents))
		if err != nil || a.Folder+" "+a.Version.String() != want {
			t.Errorf("%+v, %v; want %s", a, err, want)
		}
	}
}

func TestDamagedOrWrongArchiveIsRefused(t *testing.T) {
	whole := pack(t, core)
	for length := 1; length < len(whole); length++ {
		wantRefused(t, whole[:length], "", "truncated")
	}
	flipped := bytes.Clone(whole)
	flipped[len(whole)-6]++
	wantRefused(t, flipped, "", "damaged")
	wantRefused(t, whole, sumOf(nil), "wrong checksum")
	wantRefused(t, nil, "", "not a gzipped tar")
	wantRefused(t, []byte("<html>Not found</html>"), "", "not a gzipped tar")
	wantRefused(t, pack(t, file("k/build.gradle")), "", "no Kafka jar")
	wantRefused(t, pack(t, core, file("k/libs/kafka_2.13-2.5.1.jar")), "", "another release")
	wantRefused(t, pack(t, core, tar.Header{Name: "k/bin/x", Mode: 0o4755}), "", "set-uid")
	wantRefused(t, pack(t, core, tar.Header{Name: "k/pipe", Typeflag: tar.TypeFifo}), "", "neither a file")
}

func TestEntryThatLeavesTheFolderIsRefused(t *testing.T) {
	for name, headers := range map[string][]tar.Header{
		"absolute":                 {file("/k/x"), core},
		"up":                       {file("../x"), core},
		"down and up":              {core, file("k/a/../../x")},
		"second folder":            {core, file("other/x")},
		"no folder":                {file("k"), core},
		"folder is a link":         {symlink("k", "other"), core},
		"absolute link":            {core, symlink("k/l", "/other")},
		"link up":                  {core, symlink("k/a/l", "../..")},
		"link up through a link":   {core, symlink("k/a/l", ".."), symlink("k/m", "a/l/..")},
		"entry through a link":     {core, symlink("k/a/l", ".."), symlink("k/a/l/m", "../..")},
		"hard link out":            {core, {Typeflag: tar.TypeLink, Name: "k/h", Linkname: "other/x"}},
		"hard link to a soft link": {core, symlink("k/a/l", ".."), {Typeflag: tar.TypeLink, Name: "k/h", Linkname: "k/a/l"}},
	} {
		t.Run(name, func(t *testing.T) { wantRefused(t, pack(t, headers...), "", "leaves the release's folder") })
	}
}

func ignoreProgress(archive.Progress) {}

func TestOpenReportsHowMuchItHasRead(t *testing.T) {
	whole := pack(t, core)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(whole) }))
	defer server.Close()
	size := int64(len(whole))
	downloaded := archive.Progress{Step: archive.Downloading, Done: size, Total: size}
	checked := archive.Progress{Step: archive.Checking, Done: size, Total: size}

	for source, want := range map[string]map[archive.Step]archive.Progress{
		write(t, whole): {archive.Checking: checked},
		server.URL:      {archive.Downloading: downloaded, archive.Checking: checked},
	} {
		last := map[archive.Step]archive.Progress{}
		_, removeDownload, err := archive.Open(t.Context(), source, "", func(p archive.Progress) { last[p.Step] = p })
		if err != nil {
			t.Fatal(err)
		}
		removeDownload()
		if !maps.Equal(last, want) {
			t.Errorf("%s: got %v, want %v", source, last, want)
		}
	}
}

func TestDownloadIsCheckedAndLeavesNothingBehind(t *testing.T) {
	whole, temporary := pack(t, core), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/k.tgz" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Encoding", "gzip") // as some mirrors label a .tgz
		_, _ = w.Write(whole)
	}))
	defer server.Close()

	a, discard, err := archive.Open(t.Context(), server.URL+"/k.tgz", sumOf(whole), ignoreProgress)
	if err != nil || a.Version.String() != "2.8.2" {
		t.Fatal(a, err)
	}
	discard()
	for path, phrase := range map[string]string{"/k.tgz": "wrong checksum", "/missing": "404"} {
		_, _, err := archive.Open(t.Context(), server.URL+path+"?signature=secret", sumOf(nil), ignoreProgress)
		if err == nil || !strings.Contains(err.Error(), phrase) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", path, err)
		}
	}
	if _, _, err := archive.Open(t.Context(), strings.Replace(server.URL, "//", "//ops:secret/@", 1), "", ignoreProgress); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("a password with a slash: %v", err)
	}
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := archive.Open(interrupted, server.URL+"/k.tgz", "", ignoreProgress); err == nil || fault.Of(err).Kind != fault.Interrupted {
		t.Errorf("an interruption: %v", err)
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestSumIsReadInEveryPublishedForm(t *testing.T) {
	sum := sumOf(nil)
	grouped := regexp.MustCompile(`.{54}`).ReplaceAllString(regexp.MustCompile(`.{8}`).ReplaceAllString(strings.ToUpper(sum), " $0"), "$0\n      ")
	sources := []string{strings.ToUpper(sum)}
	for _, text := range []string{sum + "\n", sum + "  k.tgz\n", "SHA512 (k.tgz) = " + sum, "kafka_2.13-2.8.2.tgz:" + grouped + "\n"} {
		sources = append(sources, write(t, []byte(text)))
	}
	for i, source := range sources {
		if got, err := archive.ReadSum(source); got != sum {
			t.Errorf("form %d gave %q, %v", i, got, err)
		}
	}
	for _, source := range []string{sum[1:], write(t, []byte(sum[:64])), write(t, []byte(sum+" a\n"+sum+" b\n"))} {
		if got, err := archive.ReadSum(source); err == nil {
			t.Errorf("%s gave %s", source, got)
		}
	}
}
