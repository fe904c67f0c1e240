package auth

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl/oauth"

	"kafkaops/internal/lazy"
)

func oauthLogin(c credentials) (*Login, error) {
	if err := c.settings.checkRestrictions(oauthRestrictions); err != nil {
		return nil, err
	}
	if c.settings.read(keyHandler) == strimziHandler {
		if err := translateStrimziOptions(c); err != nil {
			return nil, err
		}
	}
	server, err := loadTokenServer(c)
	if err != nil {
		return nil, err
	}
	extensions, err := loadExtensions(c)
	if err != nil {
		return nil, err
	}
	tokens := &credentialCache[string]{fetch: server.fetch}
	return &Login{
		Mechanism: oauth.Oauth(func(context.Context) (oauth.Auth, error) {
			token, err := tokens.get()
			return oauth.Auth{Token: token, Extensions: extensions}, err
		}),
		principal: "client " + printable(server.id),
		hint:      "the token server gave a token; check that its issuer, audience and scope are those that the brokers expect",
	}, nil
}

func loadTokenServer(c credentials) (*tokenServer, error) {
	s := &tokenServer{}
	var err error
	s.id, err = c.optionOrSetting("clientId", keyJavaClientID, keyClientID)
	if err != nil {
		return nil, err
	}
	s.secret, err = c.optionOrSetting("clientSecret", keyJavaClientSecret, keyClientSecret)
	if err != nil {
		return nil, err
	}
	s.scope, err = c.optionOrSetting("scope", keyScope)
	if err != nil {
		return nil, err
	}
	s.urlEncode, err = c.settings.flag(keyURLEncode, false)
	if err != nil {
		return nil, err
	}
	s.audience = c.options.read(strimziAudience)
	endpoint, err := c.optionOrSetting(strimziTokenURL, keyTokenURL)
	if err != nil {
		return nil, err
	}
	if endpoint == "" || s.id == "" || s.secret == "" {
		return nil, invalid("%s needs a token server, a client id and a client secret", mechanismOAuth).
			WithHint("set %s, and clientId and clientSecret in %s, or %s and %s", keyTokenURL, keyJAAS, keyClientID, keyClientSecret)
	}
	s.url, err = url.Parse(endpoint)
	if err != nil || s.url.Host == "" || (s.url.Scheme != "https" && s.url.Scheme != "http") {
		return nil, invalid("%s is not an http or https URL", keyTokenURL).WithHint("only the client credentials grant is supported")
	}

	// As in the Java client and librdkafka, the stores for the brokers do not apply to the token server.
	for key, option := range map[string]string{keyTokenCAFile: keyCAFile, keyTokenCAPEM: keyCAPEM} {
		if value := c.settings.read(key); value != "" {
			c.options.given[option] = value
		}
	}
	for option := range c.options.given {
		// A misspelt trust store would leave the token server to the system's CAs.
		if strings.HasPrefix(option, "ssl.") && !slices.Contains(knownKeys, option) {
			return nil, invalidIn("for the token server", unknownKey(option))
		}
	}
	s.tls, err = loadTLS(c.options)
	if err != nil {
		return nil, invalidIn("for the token server", err)
	}
	return s, nil
}

// extensionName is what RFC 7628 allows.
var extensionName = lazy.Regexp(`^[A-Za-z]+$`)

func loadExtensions(c credentials) (map[string]string, error) {
	extensions := map[string]string{}
	for option := range c.options.given {
		if name, found := strings.CutPrefix(option, "extension_"); found {
			extensions[name] = c.options.read(option)
		}
	}
	for pair := range strings.FieldsFuncSeq(c.settings.read(keyExtensions), func(r rune) bool { return r == ',' }) {
		name, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
		extensions[name] = value
	}
	for name, value := range extensions {
		if !extensionName().MatchString(name) || name == "auth" || value == "" {
			return nil, invalid("an %s extension is not valid", mechanismOAuth).WithHint(`each extension needs a value, and a name of letters other than "auth"`)
		}
	}
	return extensions, nil
}
