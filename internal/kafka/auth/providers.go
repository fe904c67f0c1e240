package auth

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kafkaops/internal/lazy"
	"kafkaops/internal/textfile"
)

const (
	keyProviders    = "config.providers"
	providerPackage = "org.apache.kafka.common.config.provider."
)

// reference is ${provider:key} or ${provider:path:key}.
type reference struct{ provider, path, key string }

var referencePattern = lazy.Regexp(`\$\{([^}:]*):(?:([^}:]*):)?([^}]*)\}`)

// Expand returns the value of key with its references to Kafka's config providers filled in,
// and trimmed as Kafka trims it. What a provider gives is not expanded again.
func Expand(properties map[string]string, dir, key string) (string, error) {
	declared := splitList(properties[keyProviders])
	if len(referencePattern().FindAllStringIndex(properties[key], textfile.MaxReferences+1)) > textfile.MaxReferences {
		return "", invalid("%s has too many references to config providers: the limit is %d", key, textfile.MaxReferences).
			WithHint("put the whole value behind one reference")
	}
	var failure error
	value := referencePattern().ReplaceAllStringFunc(properties[key], func(text string) string {
		parts := referencePattern().FindStringSubmatch(text)
		ref := reference{provider: parts[1], path: parts[2], key: parts[3]}
		if !slices.Contains(declared, ref.provider) {
			// A name that is not a usual provider may be part of a password, so the text stays as it is.
			if slices.Contains([]string{"file", "env", "dir", "directory"}, ref.provider) {
				failure = invalid("%s refers to the provider %s, which %s does not list", key, ref.provider, keyProviders).
					WithHint("list the provider there, and set %s.%s.class", keyProviders, ref.provider)
			}
			return text
		}
		found, err := ref.lookUp(properties, dir)
		if err != nil {
			problem := invalidIn(key+": provider "+ref.provider, err)
			failure = problem.WithHint("%s", cmp.Or(problem.Hint, "check the reference, and what it refers to"))
		}
		return found
	})
	if failure != nil {
		return "", failure
	}
	if err := textfile.Secret.CheckSize(int64(len(value))); err != nil {
		return "", invalidIn(key, err).WithHint("check what its references refer to")
	}
	return strings.TrimSpace(value), nil
}

func (r reference) lookUp(properties map[string]string, dir string) (string, error) {
	prefix := keyProviders + "." + r.provider + "."
	class := strings.TrimSpace(properties[prefix+"class"])
	var read func(dir, limit string) (string, error)
	limitKey := prefix + "param.allowed.paths"
	switch class {
	case providerPackage + "FileConfigProvider":
		read = r.fromFile
	case providerPackage + "DirectoryConfigProvider":
		read = r.fromDirectory
	case providerPackage + "EnvVarConfigProvider":
		read = r.fromEnvironment
		limitKey = prefix + "param.allowlist.pattern"
	default:
		problem := invalid("the class %s is not supported", printable(class))
		if class == "" {
			problem = invalid("%sclass is not set", prefix)
		}
		return "", problem.WithHint("use FileConfigProvider, DirectoryConfigProvider or EnvVarConfigProvider of %s", strings.TrimSuffix(providerPackage, "."))
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if strings.HasPrefix(key, prefix+"param.") && key != limitKey {
			return "", invalid("%s is not supported", printable(key)).WithHint("the only parameter is %s", limitKey)
		}
	}
	return read(dir, strings.TrimSpace(properties[limitKey]))
}

func (r reference) fromFile(dir, allowedPaths string) (string, error) {
	if r.path == "" {
		return "", invalid("the reference names no file").WithHint("write ${%s:FILE:KEY}", r.provider)
	}
	path := resolvePath(dir, r.path)
	if err := checkAllowed(path, allowedPaths); err != nil {
		return "", err
	}
	properties, err := ReadProperties(path)
	if err != nil {
		return "", err
	}
	value, found := properties[r.key]
	if !found {
		return "", fmt.Errorf("%s has no key %s", path, printable(r.key))
	}
	return value, nil
}

func (r reference) fromDirectory(dir, allowedPaths string) (string, error) {
	if r.path == "" || r.key != filepath.Base(r.key) {
		return "", invalid("the reference names no file of a folder").WithHint("write ${%s:FOLDER:FILE}", r.provider)
	}
	path := filepath.Join(resolvePath(dir, r.path), r.key)
	if err := checkAllowed(path, allowedPaths); err != nil {
		return "", err
	}
	text, err := textfile.Secret.Read(path)
	// An editor's last line break would end a quoted JAAS value early.
	return strings.TrimRight(string(text), "\r\n"), err
}

func (r reference) fromEnvironment(_, allowlist string) (string, error) {
	if r.path != "" {
		return "", invalid("a variable has no path").WithHint("write ${%s:NAME}", r.provider)
	}
	if allowlist != "" {
		allowed, err := regexp.MatchString("^(?:"+allowlist+")$", r.key)
		if err != nil {
			return "", errors.New("allowlist.pattern is not a regular expression that Go accepts")
		}
		if !allowed {
			return "", fmt.Errorf("allowlist.pattern does not allow %s", printable(r.key))
		}
	}
	value, found := os.LookupEnv(r.key)
	if !found {
		return "", fmt.Errorf("the variable %s is not set", printable(r.key))
	}
	return value, nil
}

func checkAllowed(path, allowedPaths string) error {
	if allowedPaths == "" {
		return nil
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	for allowed := range strings.SplitSeq(allowedPaths, ",") {
		if inside, err := filepath.Rel(strings.TrimSpace(allowed), path); err == nil && filepath.IsLocal(inside) {
			return nil
		}
	}
	return fmt.Errorf("allowed.paths does not allow %s", path)
}
