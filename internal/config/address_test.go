package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAddressesSurviveAnySpelling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var want []string
		var list strings.Builder
		for range rapid.IntRange(1, 4).Draw(t, "count") {
			address := fmt.Sprintf("%s:%d",
				rapid.StringMatching(`[a-z0-9][a-z0-9._-]{0,9}|\[::1\]`).Draw(t, "host"), rapid.IntRange(1, 65535).Draw(t, "port"))
			want = append(want, address)
			list.WriteString(rapid.SampledFrom([]string{"", " ", "SASL_SSL://"}).Draw(t, "before") + address +
				rapid.SampledFrom([]string{",", " ", " , "}).Draw(t, "after"))
		}
		if got, err := ParseAddresses(list.String()); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q gave %q, %v", list.String(), got, err)
		}
	})
}

func TestBadAddresses(t *testing.T) {
	for _, list := range []string{"", ",", "k", ":9092", "k:", "k:0", "k:65536", "k:http", "::1:9092", "z:2181/kafka", "u:secret@k:1", "k:1,sasl.password=secret"} {
		if got, err := ParseAddresses(list); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gave %q, %v", list, got, err)
		}
	}
}
