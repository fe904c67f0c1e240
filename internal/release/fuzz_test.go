package release_test

import (
	"testing"

	"kafkaops/internal/release"
)

func FuzzVersions(f *testing.F) {
	for _, text := range []string{"2.8.2", " Confluent-6.2.2", "2.8-IV1", "0.10.2.1", "kafka_2.13-7.4.0-ccs.jar", "kafka_2.11-2.2.1-cp1.jar"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := release.ParseSeries(text); err == nil {
			if again, err := release.ParseSeries(s.String()); err != nil || again != s {
				t.Errorf("%s came back as %s, %v", s, again, err)
			}
		}
		v, ok := release.FromJar(text)
		if typed, err := release.ParseVersion(text); err == nil {
			v, ok = typed, true
		}
		if !ok {
			return
		}
		if again := version(t, v.String()); again != v {
			t.Errorf("%s came back as %s", v, again)
		}
		if s, err := release.ParseSeries(v.String()); !v.Confluent && (err != nil || s != v.Series()) {
			t.Errorf("%s is of the series %s, and reads as %s, %v", v, v.Series(), s, err)
		}
	})
}
