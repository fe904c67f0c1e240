package auth_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"kafkaops/internal/kafka/auth"
)

func TestAPasswordIsTheSameInEveryEncoding(t *testing.T) {
	dir := t.TempDir()
	encodings := files{
		"UTF-8":          "p=é",
		"UTF-8 with BOM": "\ufeffp=é\r\n",
		"UTF-16":         "\xff\xfep\x00=\x00\xe9\x00",
		"ISO 8859-1":     "p=\xe9",
		"escaped":        `p=\u00e9`,
	}
	write(t, dir, encodings)
	for name := range encodings {
		if got, err := auth.ReadProperties(filepath.Join(dir, name)); err != nil || got["p"] != "é" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestASingleBackslashBeforeUIsRefusedWithItsLine(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, files{"client.properties": "a=1\r\nssl.ca.location=C:\\users\\ca.pem"})
	_, err := auth.ReadProperties(filepath.Join(dir, "client.properties"))
	if !errors.Is(err, auth.ErrNotProperties) || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("got %v", err)
	}
}
