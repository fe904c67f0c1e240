package config

import (
	"bytes"
	"cmp"
	"path/filepath"
	"unicode/utf8"

	"github.com/magiconair/properties"

	"kafkaops/internal/fault"
	"kafkaops/internal/kafka"
	"kafkaops/internal/textfile"
)

// addProperties reads a client properties file into options. Its addresses count only if options has none.
func addProperties(options *kafka.Options, path string) error {
	text, err := textfile.Read(path)
	if err != nil {
		return fault.New(fault.Usage, "client properties: %w", err).
			WithHint("check --command-config, KAFKAOPS_COMMAND_CONFIG, or command_config in the config file")
	}
	// Expansion would eat a password's "${".
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	if !utf8.Valid(text) {
		loader.Encoding = properties.ISO_8859_1
	}
	// The library does not continue a line whose backslash comes before CRLF, as a JAAS entry's may.
	loaded, err := loader.LoadBytes(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
	if err != nil {
		return fault.New(fault.Usage, "%s: %w", path, err).
			WithHint("write one KEY=VALUE a line, and double each backslash")
	}
	options.Properties, options.PropertiesDir = loaded.Map(), filepath.Dir(path)

	list := cmp.Or(options.Properties["bootstrap.servers"], options.Properties["metadata.broker.list"])
	if len(options.Bootstrap) > 0 || list == "" {
		return nil
	}
	if options.Bootstrap, err = ParseAddresses(list); err != nil {
		return fault.New(fault.Usage, "%s: bootstrap.servers: %w", path, err)
	}
	return nil
}
