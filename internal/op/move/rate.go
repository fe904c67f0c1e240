package move

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"kafkaops/internal/words"
)

// Rate is a throttle in bytes a second, for each broker and direction.
type Rate int64

// Off is no throttle.
const Off Rate = 0

// DefaultRate leaves most of a gigabit link to the clients.
const DefaultRate Rate = 50_000_000

// sizePattern refuses a comma, which may be a decimal point, and a capital followed by a small b, which may mean bits.
var sizePattern = regexp.MustCompile(`^\d+(\.\d+)? ?([kKmMgGtT]i?B?|[kmgt]i?b|B)?$`)

// ParseRate reads "50MB/s", "1GiB", bare bytes, or "off".
func ParseRate(text string) (Rate, error) {
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, "off") {
		return Off, nil
	}
	bytes, err := ParseSize(strings.TrimSuffix(text, "/s"))
	if err != nil {
		return Off, fmt.Errorf("%q is neither a rate in bytes, such as 50MB/s, nor off", text)
	}
	return Rate(bytes), nil
}

// ParseSize reads "500GB", "1GiB" or bare bytes.
func ParseSize(text string) (int64, error) {
	bytes, err := humanize.ParseBytes(text)
	if !sizePattern.MatchString(text) || err != nil || bytes == 0 || bytes > math.MaxInt64 {
		return 0, fmt.Errorf("%q is not a size in bytes, such as 500GB", text)
	}
	return int64(bytes), nil
}

// Exact spells the rate without rounding, as ParseRate reads it.
func (r Rate) Exact() string {
	if r == Off {
		return "off"
	}
	return strconv.FormatInt(int64(r), 10)
}

func (r Rate) String() string {
	if r == Off {
		return "off"
	}
	return words.Size(int64(r)) + "/s"
}
