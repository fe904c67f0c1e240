package rollcmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/fault"
	"kafkaops/internal/op/rollout"
	"kafkaops/internal/properties"
	"kafkaops/internal/properties/serverconfig"
	"kafkaops/internal/textfile"
)

// settingsOptions are the flags that make a roll a rollout.
type settingsOptions struct {
	request           serverconfig.Request
	file              string
	revert, ifChanged bool
	serverProperties  string
	// fileIsRead says that the keys of file are in the request.
	fileIsRead bool
}

// rolloutFlags are the flags of which any one asks for a rollout.
var rolloutFlags = []string{"set", "unset", "set-file", "revert", "if-changed"}

func (o *settingsOptions) flags() []cli.Flag {
	return settingsGroup.Of([]cli.Flag{
		{Name: "set", Arg: "KEY=VALUE", Value: cli.Func(o.set),
			Usage: "write this setting into each node's server.properties, and check it after the restart"},
		{Name: "unset", Arg: "KEY", Value: cli.Func(o.unset), Usage: "remove this key from each node's server.properties"},
		{Name: "set-file", Arg: "FILE", Value: cli.String(&o.file),
			Usage: "write every setting of this properties file, or of stdin if FILE is -; use it for passwords"},
		{Name: "allow-unknown-key", Group: cli.SafetyOverrides, Arg: "KEY", Value: cli.Strings(&o.request.AllowUnknown),
			Usage: "allow a key that Kafka does not know, such as a plugin's key"},
		{Name: "revert", Value: cli.Bool(&o.revert), Usage: "undo the last change of settings"},
		{Name: "if-changed", Value: cli.Bool(&o.ifChanged),
			Usage: "restart only the nodes whose server.properties differs from the settings that they run with"},
		{Name: "server-properties", Arg: "PATH", Value: cli.String(&o.serverProperties),
			Usage: "the path of server.properties on the hosts (default: the file that the running process names)"},
	}...)
}

func (o *settingsOptions) set(text string) error {
	key, value, found := strings.Cut(text, "=")
	if !found {
		return errors.New("write a setting as KEY=VALUE")
	}
	o.request.InArguments = append(o.request.InArguments, strings.TrimSpace(key))
	return o.add(strings.TrimSpace(key), value)
}

func (o *settingsOptions) add(key, value string) error {
	if err := o.checkNewKey(key); err != nil {
		return err
	}
	if !utf8.ValidString(value) {
		return fmt.Errorf("the value of %s is not UTF-8", key)
	}
	if o.request.Set == nil {
		o.request.Set = serverconfig.Values{}
	}
	o.request.Set[key] = properties.Trim(value)
	return nil
}

func (o *settingsOptions) unset(text string) error {
	if strings.Contains(text, "=") {
		return errors.New("give only the key")
	}
	key := strings.TrimSpace(text)
	if err := o.checkNewKey(key); err != nil {
		return err
	}
	o.request.Unset = append(o.request.Unset, key)
	return nil
}

func (o *settingsOptions) checkNewKey(key string) error {
	switch {
	case key == "":
		return errors.New("a key is empty")
	case slices.Contains(o.request.Keys(), key):
		return fmt.Errorf("%s is given twice", key)
	default:
		return nil
	}
}

// mode is empty for a plain roll.
func (o *settingsOptions) mode() rollout.Mode {
	switch {
	case o.revert:
		return rollout.Revert
	case o.ifChanged:
		return rollout.IfChanged
	case o.edits():
		return rollout.Set
	default:
		return ""
	}
}

func (o *settingsOptions) edits() bool { return o.file != "" || len(o.request.Keys()) > 0 }

func (o *settingsOptions) check(inv *app.Invocation) error {
	switch {
	case o.revert && o.ifChanged || o.edits() && (o.revert || o.ifChanged):
		return fault.New(fault.Usage, "give only one of --revert, --if-changed and the flags that set or unset keys")
	case inv.IsSet("allow-unknown-key") && !o.edits() && !inv.IsSet("resume"):
		return fault.New(fault.Usage, "--allow-unknown-key does nothing without --set, --unset or --set-file")
	case o.mode() != "" && inv.IsSet("rounds"):
		return fault.New(fault.Usage, "after one round every node has its settings, so --rounds would do nothing")
	default:
		return o.request.CheckArguments()
	}
}

// readFile adds the keys of --set-file to the request. No error quotes the file, which may hold passwords.
func (o *settingsOptions) readFile(inv *app.Invocation) error {
	if o.file == "" || o.fileIsRead {
		return nil
	}
	o.fileIsRead = true
	if err := o.addFile(inv); err != nil {
		return fault.New(fault.Usage, "--set-file: %w", err)
	}
	return nil
}

func (o *settingsOptions) addFile(inv *app.Invocation) error {
	var text []byte
	var err error
	switch {
	case o.file != "-":
		text, err = textfile.Properties.Read(o.file)
	case inv.Streams.InTerminal:
		err = errors.New("stdin is a terminal, which would show the passwords: pipe the settings in")
	default:
		text, err = textfile.Properties.ReadAll(inv.Streams.In)
	}
	if err != nil {
		return err
	}
	if !utf8.Valid(text) {
		return errors.New("it is not UTF-8: save it as UTF-8, or write each character outside ASCII as \\uXXXX")
	}
	values, err := properties.Load(string(text))
	if err != nil {
		return err
	}
	if len(values) == 0 {
		return errors.New("it sets no key")
	}
	for _, key := range serverconfig.Values(values).Keys() {
		if err := o.add(key, values[key]); err != nil {
			return err
		}
	}
	return nil
}
