package archive

import (
	"regexp"
	"strings"

	"kafkaops/internal/fault"
	"kafkaops/internal/textfile"
)

var (
	wholeSum = regexp.MustCompile(`\b[0-9a-fA-F]{128}\b`)
	// Apache's .sha512 files have the file's name, a colon, and the sum in groups over several lines.
	groupedSum = regexp.MustCompile(`:((?:\s+[0-9a-fA-F]{8}){16})\s*$`)
)

// ReadSum takes a SHA-512, or the name of a file that holds exactly one.
func ReadSum(sumOrFile string) (string, error) {
	text := sumOrFile
	if len(strings.TrimSpace(text)) != 128 || !wholeSum.MatchString(text) {
		contents, err := textfile.Checksum.Read(sumOrFile)
		if err != nil {
			return "", fault.New(fault.Usage, "--sha512 takes 128 hexadecimal digits or a file: %w", err)
		}
		text = string(contents)
	}
	if grouped := groupedSum.FindStringSubmatch(text); grouped != nil {
		text = strings.Join(strings.Fields(grouped[1]), "")
	}
	sums := wholeSum.FindAllString(text, 2)
	if len(sums) != 1 {
		return "", fault.New(fault.Usage, "%s does not hold exactly one SHA-512", sumOrFile).
			WithHint("give --sha512 the release's own .sha512 file, or the 128 digits of the checksum")
	}
	return strings.ToLower(sums[0]), nil
}
