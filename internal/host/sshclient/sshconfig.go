package sshclient

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"kafkaops/internal/fault"
	"kafkaops/internal/textfile"
)

// honouredKeys are the ssh_config keys that decide how a host is reached. All other keys are skipped.
var honouredKeys = []string{
	"hostname", "user", "port", "identityfile", "identitiesonly", "identityagent", "certificatefile",
	"proxyjump", "proxycommand", "userknownhostsfile", "globalknownhostsfile", "hostkeyalias",
	"connecttimeout", "serveraliveinterval", "serveralivecountmax",
	"passwordauthentication", "kbdinteractiveauthentication",
	"canonicalizehostname", "canonicaldomains", "canonicalizemaxdots", "canonicalizefallbacklocal",
}

// sshConfig is what the ssh config files say about one host. It reads them as OpenSSH does, top to bottom with the
// first value winning, because a Match line depends on the values that came before it.
type sshConfig struct {
	alias, home, localUser string
	values                 map[string][]string
	resolves               func(name string) bool
	succeeds               func(command string) (bool, error)

	// finalName is the host's name as the first pass left it. A HostName of the final pass cannot change it.
	finalName             string
	finalPass, wantsFinal bool

	// These count what this pass has read, since a few includes can multiply into any number of files.
	includes  int
	bytesRead int64
}

// configFile is a file to read, and the folder that its relative Includes start from.
type configFile struct {
	path, includeDir string
	optional         bool
}

// block is the Host or Match section that a line belongs to.
type block struct {
	applies bool
	// undecided says which Match criterion cannot be evaluated and why, with its file and line.
	undecided string
}

func (c *sshConfig) first(key string) string {
	if values := c.values[key]; len(values) > 0 {
		return values[0]
	}
	return ""
}

func (c *sshConfig) hostname() string {
	if c.finalPass {
		return c.finalName
	}
	return strings.NewReplacer("%%", "%", "%h", c.alias).Replace(cmp.Or(c.first("hostname"), "%h"))
}

func (c *sshConfig) user() string { return cmp.Or(c.first("user"), c.localUser) }

// proxy returns the value of ProxyJump or ProxyCommand, or "" if the value is none.
func (c *sshConfig) proxy(key string) string {
	if strings.EqualFold(c.first(key), "none") {
		return ""
	}
	return c.first(key)
}

// load reads the files. As in OpenSSH, "Match final" and CanonicalizeHostname each cause a second, final pass.
func (c *sshConfig) load(files []configFile) error {
	if err := c.readPass(files); err != nil {
		return err
	}
	if !c.wantsFinal && !c.canonicalizes() {
		return nil
	}
	var err error
	c.finalName, err = c.canonicalName()
	if err != nil {
		return err
	}
	c.finalPass = true
	return c.readPass(files)
}

func (c *sshConfig) readPass(files []configFile) error {
	c.includes = 0
	c.bytesRead = 0
	for _, f := range files {
		if err := c.read(f, block{applies: true}, 0); err != nil {
			return err
		}
	}
	return nil
}

func (c *sshConfig) read(f configFile, outer block, depth int) error {
	text, err := textfile.SSHConfig.Read(f.path)
	if f.optional && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fault.New(fault.Usage, "ssh config: %w", err)
	}
	c.bytesRead += int64(len(text))
	if err := textfile.SSHConfig.CheckSize(c.bytesRead); err != nil {
		return fault.New(fault.Usage, "ssh config: cannot read %s: %w", f.path, err)
	}
	current := outer
	for i, line := range strings.Split(string(text), "\n") {
		key, rest := cutKeyword(line)
		isStructure := key == "host" || key == "match" || key == "include"
		isSetting := current.applies && slices.Contains(honouredKeys, key)
		if !isStructure && !isSetting {
			continue
		}
		place := fmt.Sprintf("%s:%d", f.path, i+1)
		args, err := parseArgs(key, rest)
		if err != nil {
			return fault.New(fault.Usage, "%s: %w", place, err)
		}

		switch key {
		case "host":
			current = block{applies: outer.applies && matchesPatterns(c.hostLineSubject(), args), undecided: outer.undecided}
		case "match":
			current, err = c.match(args, outer, place)
		case "include":
			err = c.include(args, f.includeDir, current, depth, place)
			// The includes of a block for other hosts are read only to find a "Match final", which asks for the
			// final pass wherever it stands. A mistake in those files is no reason to refuse this host.
			if !current.applies && c.withinLimits() {
				err = nil
			}
		default:
			err = c.set(key, args, current)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *sshConfig) withinLimits() bool {
	return c.includes <= textfile.MaxIncludes && c.bytesRead <= textfile.SSHConfig.Bytes
}

func (c *sshConfig) hostLineSubject() string {
	if c.finalPass {
		return c.hostname()
	}
	return c.alias
}

func (c *sshConfig) set(key string, args []string, in block) error {
	accumulates := key == "identityfile" || key == "certificatefile"
	_, taken := c.values[key]
	// Of ProxyJump and ProxyCommand the first one wins, except that "ProxyJump none" leaves room for a ProxyCommand.
	switch key {
	case "proxyjump":
		taken = taken || c.first("proxycommand") != ""
	case "proxycommand":
		taken = taken || c.proxy("proxyjump") != ""
	}
	if accumulates {
		taken = slices.Contains(c.values[key], args[0])
	}
	if taken {
		return nil
	}
	if in.undecided != "" {
		return fault.New(fault.Usage, "%s, and it decides the %s of %s", in.undecided, key, c.alias).
			WithHint("put these settings under a Host line, or give --ssh-config a file that has them under a Host line; `ssh -G %s` prints them", c.alias)
	}
	c.values[key] = append(c.values[key], args...)
	if len(c.values[key]) > textfile.MaxSSHValues {
		return fault.New(fault.Usage, "the ssh config has too many values of %s for %s: the limit is %d", key, c.alias, textfile.MaxSSHValues)
	}
	return nil
}
