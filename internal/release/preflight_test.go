package release_test

import (
	"fmt"
	"strings"
	"testing"

	"kafkaops/internal/properties"
	"kafkaops/internal/release"
)

func TestOAuthIsCheckedForEachListenerWithAJWKSEndpoint(t *testing.T) {
	const (
		url       = "https://user:sesame@idp.example/keys"
		jwks      = "sasl.oauthbearer.jwks.endpoint.url=" + url + "\n"
		validator = "sasl.oauthbearer.jwt.validator.class=org.apache.kafka.common.security.oauthbearer.BrokerJwtValidator\n"
		audience  = "sasl.oauthbearer.expected.audience=kafka\n"
		issuer    = "sasl.oauthbearer.expected.issuer=idp\n"
		listener  = "listener.name.a."
		mechanism = listener + "oauthbearer."
	)
	listed := release.AllowedURLs{Known: true, List: "https://idp.example/token," + url}
	notSet := release.AllowedURLs{Known: true}
	for name, c := range map[string]struct {
		file             string
		allowed          release.AllowedURLs
		to, want, phrase string
	}{
		"no endpoint":               {"", notSet, "4.1.1", "", ""},
		"4.1.0":                     {jwks, listed, "4.1.0", "known-bug!", "upgrade to 4.1.2"},
		"a listener's endpoint":     {mechanism + jwks, listed, "4.1.1", "known-bug!", "CVE-2026-33557"},
		"the patch release":         {jwks, listed, "4.1.2", "", ""},
		"before the bug":            {jwks, listed, "4.0.1", "", ""},
		"Confluent":                 {jwks, listed, "confluent-8.1.0", "known-bug", "unless it has the fix"},
		"the node's validator":      {mechanism + jwks + validator, listed, "4.1.1", "", ""},
		"the listener's validator":  {jwks + listener + validator, listed, "4.1.1", "", ""},
		"an ignored validator":      {jwks + mechanism + validator, listed, "4.1.1", "known-bug!", ""},
		"another listener":          {"listener.name.b." + jwks + listener + validator, listed, "4.1.1", "known-bug!", ""},
		"another handler":           {jwks + mechanism + "sasl.server.callback.handler.class=a.B", listed, "4.1.1", "known-bug", "if its callback handler"},
		"no flag":                   {jwks, notSet, "4.0.1", "oauth!", "allowed.urls"},
		"a flag without the URL":    {jwks, release.AllowedURLs{Known: true, List: "https://idp.example/token"}, "4.0.1", "oauth!", "allowed.urls"},
		"flags that are not known":  {jwks, release.AllowedURLs{}, "4.0.1", "oauth", "does not show"},
		"a URL from a provider":     {"sasl.oauthbearer.jwks.endpoint.url=${env:URL}", listed, "4.0.1", "", ""},
		"no audience":               {jwks + issuer, listed, "4.4.0", "oauth!", "expected.audience"},
		"no issuer":                 {jwks + audience, listed, "4.4.0", "oauth!", "expected.issuer"},
		"an audience and an issuer": {jwks + mechanism + audience + issuer, listed, "4.4.0", "", ""},
		"a waiver":                  {jwks + audience + "sasl.oauthbearer.allow.unverified.issuer=true", listed, "4.4.0", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			findings := release.CheckOAuth(properties.Parse(c.file).Values(), c.allowed, series(3, 9), version(t, c.to))
			wantFindings(t, findings, c.want, c.phrase)
			if strings.Contains(fmt.Sprint(findings), "sesame") {
				t.Errorf("the URL shows in %v", findings)
			}
		})
	}
}

func TestChangedDefaultsAreWarnedOfOnTheWayToKafka4(t *testing.T) {
	const limit = "log.message.timestamp.after.max.ms=1\n"
	check := func(file string, from release.Series) []release.Finding {
		return release.CheckDefaults(properties.Parse(file).Values(), from, series(4, 1))
	}
	wantFindings(t, check("", series(3, 9)), "changed-default", "over an hour")
	wantFindings(t, check("process.roles=controller", series(3, 9)), "", "")
	wantFindings(t, check("metric.reporters=a.B", series(4, 0)), "", "")
	wantFindings(t, check(limit+"metric.reporters=a.B", series(3, 9)), "changed-default", "JmxReporter")
	wantFindings(t, check(limit+"metric.reporters=a.B, org.apache.kafka.common.metrics.JmxReporter", series(3, 9)), "", "")
	wantFindings(t, check(limit+"metric.reporters=a.B\nauto.include.jmx.reporter=false", series(3, 9)), "", "")
}

func TestOnlyJarsThatTheOperatorAddedAreMissed(t *testing.T) {
	present := strings.Fields(`kafka_2.13-3.9.2.jar kafka-log4j-appender-3.9.2.jar zookeeper-jute-3.8.4.jar reload4j-1.2.19.jar
		scala-java8-compat_2.13-1.0.2.jar javax.ws.rs-api-2.1.1.jar opa-authorizer-1.4.0-all.jar`)
	target := []string{"kafka_2.13-4.1.1.jar", "opa-authorizer-1.5.1-all.jar"}
	wantFindings(t, release.CheckAddedJars(present, target), "", "")
	present = append(present, "reporter.jar", "kafka-oauth-server-0.15.0.jar")
	wantFindings(t, release.CheckAddedJars(present, target), "added-jar", "libs: kafka-oauth-server-0.15.0.jar, reporter.jar;")
}

func TestVendorsJarsGiveTheVersion(t *testing.T) {
	for name, want := range map[string]string{
		"kafka_2.13-3.7.0.redhat-00007.jar":         "3.7.0",
		"kafka_2.12-2.5.0.7.1.7.0-551.jar":          "2.5.0",
		"kafka_2.11-2.2.1-cdh6.3.2.jar":             "2.2.1",
		"kafka_2.11-2.2.1-kafka-4.1.0.jar":          "2.2.1",
		"kafka_2.11-2.2.2-cp3.jar":                  "2.2.2",
		"kafka_2.13-7.9.1-ce.jar":                   "confluent-7.9.1",
		"kafka_2.13-3.7.0.redhat-00007-sources.jar": "0.0.0",
		"kafka_2.12-2.5.0.7.1.7.0-551-test.jar":     "0.0.0",
	} {
		if got, _ := release.FromJar(name); got.String() != want {
			t.Errorf("%s gave %s, want %s", name, got, want)
		}
	}
}

func TestTheTokenURLMustBeAllowedToo(t *testing.T) {
	settings := map[string]string{"listener.name.int.sasl.oauthbearer.token.endpoint.url": "https://id.example/token"}
	for list, blocks := range map[string]bool{"https://id.example/keys": true, "https://id.example/keys,https://id.example/token": false} {
		findings := release.CheckOAuth(settings, release.AllowedURLs{Known: true, List: list}, release.Series{Major: 3, Minor: 9}, release.Version{Major: 4, Minor: 1, Patch: 1})
		if (len(findings) == 1 && findings[0].Blocks) != blocks {
			t.Errorf("with %s, the findings are %v", list, findings)
		}
	}
}
