package release

import (
	"maps"
	"slices"
	"strings"

	"kafkaops/internal/properties"
)

// AllowedURLsProperty is the system property that lists the OAuth URLs which Kafka may use. From 4.0 on, it is empty by default.
const AllowedURLsProperty = "org.apache.kafka.sasl.oauthbearer.allowed.urls"

const (
	jwksKey      = "sasl.oauthbearer.jwks.endpoint.url"
	tokenURLKey  = "sasl.oauthbearer.token.endpoint.url"
	validatorKey = "sasl.oauthbearer.jwt.validator.class"
	handlerKey   = "sasl.server.callback.handler.class"

	oauthPackage     = "org.apache.kafka.common.security.oauthbearer."
	defaultValidator = oauthPackage + "DefaultJwtValidator"
	brokerValidator  = oauthPackage + "BrokerJwtValidator"
)

// AllowedURLs is what a node's command line gives for AllowedURLsProperty.
type AllowedURLs struct {
	// Known is false if the host does not show the command line.
	Known bool
	// List is empty if the command line does not set the property.
	List string
}

func (a AllowedURLs) has(url string) bool {
	// The URL is not known if a config provider gives it. A listing of processes cuts a list off at a space.
	cannotCompare := strings.Contains(url, "${") || strings.HasSuffix(a.List, ",")
	return a.List != "" && (cannotCompare || slices.Contains(properties.SplitList(a.List), url))
}

// oauthListener is a node's settings as one listener sees them.
type oauthListener struct {
	settings map[string]string
	// prefix is "listener.name.NAME.", or "" for the listeners that have no OAuth settings of their own.
	prefix string
}

// value returns a setting, which may be given for the listener's mechanism, for the listener, or for the node.
func (l oauthListener) value(key string) string {
	if value, isSet := l.settings[l.prefix+"oauthbearer."+key]; isSet {
		return properties.Trim(value)
	}
	return l.valueWithoutMechanism(key)
}

func (l oauthListener) valueWithoutMechanism(key string) string {
	if value, isSet := l.settings[l.prefix+key]; isSet {
		return properties.Trim(value)
	}
	return properties.Trim(l.settings[key])
}

// validator returns the class that checks tokens. Kafka ignores this key if it has the prefix of the mechanism.
func (l oauthListener) validator() string {
	if class := l.valueWithoutMechanism(validatorKey); class != "" {
		return class
	}
	return defaultValidator
}

func (l oauthListener) hasOwnHandler() bool {
	handler := l.value(handlerKey)
	return handler != "" && !strings.HasPrefix(handler, oauthPackage)
}

// oauthListeners returns the listeners that have a JWKS endpoint or a token endpoint.
func oauthListeners(settings map[string]string) []oauthListener {
	prefixes := map[string]bool{}
	for key := range settings {
		rest, isForListener := strings.CutPrefix(key, "listener.name.")
		name, setting, _ := strings.Cut(rest, ".")
		if isForListener && strings.Contains(setting, "oauthbearer.") {
			prefixes["listener.name."+name+"."] = true
		}
	}
	if len(prefixes) == 0 {
		prefixes[""] = true
	}
	var listeners []oauthListener
	for _, prefix := range slices.Sorted(maps.Keys(prefixes)) {
		if listener := (oauthListener{settings: settings, prefix: prefix}); listener.value(jwksKey)+listener.value(tokenURLKey) != "" {
			listeners = append(listeners, listener)
		}
	}
	return listeners
}

// CheckOAuth finds what would keep a node with a JWKS endpoint from starting, or from checking its tokens.
// It never shows a URL, because a URL can hold a password.
func CheckOAuth(settings map[string]string, allowed AllowedURLs, from Series, target Version) []Finding {
	change := seriesChange{from: from, to: target.Series()}
	var findings []Finding
	for _, listener := range oauthListeners(settings) {
		var found []Finding
		if listener.value(jwksKey) != "" {
			found = slices.Concat(
				listener.findUncheckedSignatures(target),
				listener.findForbiddenURL(change, allowed, jwksKey, "JWKS URL"),
				listener.findMissingClaims(change),
			)
		}
		found = append(found, listener.findForbiddenURL(change, allowed, tokenURLKey, "token URL")...)
		for _, finding := range found {
			// Another vendor's callback handler may use Kafka's validator, or may not.
			if listener.hasOwnHandler() {
				finding.Blocks = false
				finding.Message = "if its callback handler builds on Kafka's handler: " + finding.Message
			}
			if !slices.Contains(findings, finding) {
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

func (l oauthListener) findUncheckedSignatures(target Version) []Finding {
	if target.Series() != (Series{4, 1}) || l.validator() != defaultValidator {
		return nil
	}
	const harm = "would accept OAuth tokens without checking their signatures (CVE-2026-33557)"
	const setValidator = "set " + validatorKey + "=" + brokerValidator
	switch {
	case target.Confluent:
		// Confluent's patch numbers are not Apache's, so it is not known which of its releases have the fix.
		finding := warning(KnownBugCheck, "unless it has the fix of Kafka 4.1.2, %s %s", target, harm)
		return []Finding{finding.withHint(setValidator)}
	case target.Patch < 2:
		finding := blocker(KnownBugCheck, "Kafka %s %s", target, harm)
		return []Finding{finding.withHint("upgrade to 4.1.2 or later instead, or %s", setValidator)}
	default:
		return nil
	}
}

func (l oauthListener) findForbiddenURL(change seriesChange, allowed AllowedURLs, key, name string) []Finding {
	if url := l.value(key); url == "" || !change.reaches(Series{4, 0}) || allowed.has(url) {
		return nil
	}
	rule := "Kafka 4 does not start unless -D" + AllowedURLsProperty + " lists the " + name
	if !allowed.Known {
		return []Finding{warning(OAuthCheck, "%s, and the host does not show the node's flags", rule)}
	}
	finding := blocker(OAuthCheck, "%s, and the node's command line does not list it", rule)
	return []Finding{finding.withHint("add the flag to the service's KAFKA_OPTS, and roll once, before the upgrade")}
}

func (l oauthListener) findMissingClaims(change seriesChange) []Finding {
	usesKafkasValidator := l.validator() == defaultValidator || l.validator() == brokerValidator
	if !change.reaches(Series{4, 4}) || !usesKafkasValidator {
		return nil
	}
	var findings []Finding
	for _, claim := range []string{"audience", "issuer"} {
		expected := "sasl.oauthbearer.expected." + claim
		waiver := "sasl.oauthbearer.allow.unverified." + claim
		if l.value(expected) == "" && !strings.EqualFold(l.value(waiver), "true") {
			finding := blocker(OAuthCheck, "Kafka 4.4 does not start with a JWKS URL and no %s", expected)
			findings = append(findings, finding.withHint("set it to the %s of your tokens, or set %s=true", claim, waiver))
		}
	}
	return findings
}
