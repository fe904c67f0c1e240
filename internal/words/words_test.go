package words

import "testing"

func TestPhrases(t *testing.T) {
	abc := []string{"a", "b", "c"}
	for _, c := range [][2]string{
		{Count(0, "partition"), "0 partitions"},
		{Count(1, "partition"), "1 partition"},
		{Count(2, "copy"), "2 copies"},
		{Count(2, "key"), "2 keys"},
		{Count(2, "process"), "2 processes"},
		{Some(abc, 3), "a, b, c"},
		{Some(abc, 2), "a, b and 1 more"},
		{Some(abc, 0), "a, b, c"},
		{And(abc), "a, b and c"},
		{Or(abc[:2]), "a or b"},
		{Or(abc[:1]), "a"},
		{And(nil), ""},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestNearest(t *testing.T) {
	candidates := []string{"dry-run", "bootstrap-server", "yes"}
	for word, want := range map[string]string{
		"dryrun": "dry-run", "DRY-RUN": "dry-run", "bootstrap": "bootstrap-server", "x": "", "zookeeper": "",
	} {
		got, plausible := Nearest(word, candidates)
		if plausible != (want != "") || plausible && got != want {
			t.Errorf("Nearest(%q) = %q, %t; want %q", word, got, plausible, want)
		}
	}
}
