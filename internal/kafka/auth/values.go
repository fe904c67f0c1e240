package auth

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kafkaops/internal/textfile"
	"kafkaops/internal/words"
)

// values are settings that remember which keys were read, so that no setting is silently ignored.
// An empty value counts as not set. Only the method has tells the two apart.
type values struct {
	given   map[string]string
	wasRead map[string]bool
	dir     string
}

func newValues(given map[string]string, dir string) *values {
	return &values{given: given, wasRead: map[string]bool{}, dir: dir}
}

// securitySettings picks the security settings out of properties, and fills in their references.
func securitySettings(properties map[string]string, dir string) (*values, error) {
	v := newValues(map[string]string{}, dir)
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if !isSecurityKey(key) || slices.Contains(ignoredKeys, key) {
			continue
		}
		if !slices.Contains(knownKeys, key) {
			return nil, unknownKey(key)
		}
		var err error
		v.given[key], err = Expand(properties, dir, key)
		if err != nil {
			return nil, err
		}
	}
	return v, nil
}

func (v *values) has(key string) bool {
	_, given := v.given[key]
	return given
}

func (v *values) read(key string) string {
	v.wasRead[key] = true
	return v.given[key]
}

// oneOf reads keys that are different names for one thing, and returns the key that is set.
// Two keys with different values are an error.
func (v *values) oneOf(keys ...string) (key, value string, err error) {
	for _, candidate := range keys {
		given := v.read(candidate)
		if given == "" || given == value {
			continue
		}
		if key != "" {
			return "", "", conflict(key, candidate)
		}
		key, value = candidate, given
	}
	return key, value, nil
}

// choice returns the choice that equals the key's value, ignoring case. It returns "" if the key is not set.
func (v *values) choice(key string, choices ...string) (string, error) {
	value := v.read(key)
	if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, value) }); i >= 0 {
		return choices[i], nil
	}
	if value == "" {
		return "", nil
	}
	if strings.HasPrefix(value, `"`) || strings.HasPrefix(value, "'") {
		return "", invalid("the value of %s is in quotes", key).WithHint("remove the quotes: in a properties file they are part of the value")
	}
	return "", invalid("%s=%s is not supported", key, printable(value)).WithHint("use %s", words.Or(choices))
}

func (v *values) flag(key string, fallback bool) (bool, error) {
	value, err := v.choice(key, "true", "false")
	return value == "true" || (value == "" && fallback), err
}

// unread lists the keys that ask for something and were not read.
func (v *values) unread() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.given)), func(key string) bool {
		return v.wasRead[key] || v.given[key] == "" || isAcceptedValue(key, v.given[key])
	})
}

// checkPEMIsWhole refuses PEM text that has lost its backslashes, even in a setting without effect.
// The other lines of a private key have then become names of settings, and a warning could print them.
func (v *values) checkPEMIsWhole(keys []string) error {
	for _, key := range keys {
		if strings.Count(v.given[key], "-----BEGIN") > strings.Count(v.given[key], "-----END") {
			return invalid("%s is cut short", key).WithHint("end each line but the last with a backslash, or remove all its lines")
		}
	}
	return nil
}

// input is the content of a store, a certificate or a key, with its name for messages.
type input struct {
	name string
	data []byte
}

// file reads the file that the setting key names.
func (v *values) file(key, path string) (input, error) {
	if strings.Contains(path, "-----BEGIN") {
		return input{}, invalid("%s holds PEM text, where a file's name belongs", key).WithHint("save the text in a file, and name that file")
	}
	mayHoldNextLine := strings.Contains(path, "=")
	path = resolvePath(v.dir, path)
	data, err := textfile.Store.Read(path)
	if err != nil && mayHoldNextLine {
		// The error leaves out the path, because the next line is often the store's password.
		return input{}, invalid("%s: cannot read the file, whose name seems to run into the next line", key).
			WithHint("check the path, and remove any backslash at its end")
	}
	if err != nil {
		return input{}, invalid("%s: %w", key, err).WithHint("check the path, and that this user may read it")
	}
	return input{name: key + " " + path, data: data}, nil
}

// resolvePath looks for a relative path beside the properties file, and then in the working
// directory, which is where Kafka's own tools look.
func resolvePath(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	beside := filepath.Join(dir, path)
	if !exists(beside) && exists(path) {
		return path
	}
	return beside
}

// withoutFileType returns the path in a name such as file:/etc/ops.keytab, which Java and MIT Kerberos accept.
func withoutFileType(name string) string {
	kind, path, found := strings.Cut(name, ":")
	if found && (strings.EqualFold(kind, "FILE") || kind == "WRFILE") {
		return path
	}
	return name
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func splitList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' || r == '\t' })
}
