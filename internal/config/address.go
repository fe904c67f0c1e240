package config

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var (
	listenerPrefix = regexp.MustCompile(`^[\w+-]+://`)
	hostName       = regexp.MustCompile(`^[\pL\pN_.:%-]+$`)
)

// ParseAddresses splits a list of HOST:PORT at commas and spaces. A listener's prefix, as in SSL://k1:9093, is dropped.
func ParseAddresses(list string) ([]string, error) {
	var addresses []string
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		if strings.Contains(item, "@") {
			// Not quoted, since what comes before the @ may be a password.
			return nil, errors.New("an address is HOST:PORT; a login belongs in the client properties")
		}
		if strings.Contains(item, "=") {
			// Nor is this, as a stray backslash may have joined a line with a password to the list.
			return nil, errors.New("an address is HOST:PORT, but the list has a KEY=VALUE in it")
		}
		address := listenerPrefix.ReplaceAllString(item, "")
		name, port, err := net.SplitHostPort(address)
		if err != nil || !hostName.MatchString(name) {
			return nil, fmt.Errorf("%q is not HOST:PORT, such as kafka1:9092", item)
		}
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return nil, fmt.Errorf("%q has no port between 1 and 65535", item)
		}
		addresses = append(addresses, address)
	}
	if len(addresses) == 0 {
		return nil, errors.New("expected at least one HOST:PORT")
	}
	return addresses, nil
}
