package words

import (
	"strings"

	"github.com/dustin/go-humanize"
)

// Size spells a number of bytes as flags take it, such as 44MB. Without a space, a size is one column for awk.
func Size(bytes int64) string {
	return strings.ReplaceAll(humanize.Bytes(uint64(max(bytes, 0))), " ", "")
}
