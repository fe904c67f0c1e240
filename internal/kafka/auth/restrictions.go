package auth

import (
	"slices"
	"strings"

	"kafkaops/internal/words"
)

// restriction is a setting that is accepted only if it is empty, or describes what this package does anyway.
// It is checked only if the protocol or the mechanism reads the setting.
type restriction struct {
	key      string
	accepted []string
	// reason says why any other value cannot be honoured.
	reason string
}

const (
	noJavaClasses = "kafkaops cannot run Java classes"
	noOpenSSL     = "kafkaops does not use OpenSSL"
	noOtherStores = "no other type of store can be read"
	noOtherGrants = "a token is fetched only with a client id and a client secret"
)

var tlsRestrictions = []restriction{
	{keyTrustStoreType, []string{"JKS", "PKCS12", "PEM"}, noOtherStores},
	{keyKeyStoreType, []string{"JKS", "PKCS12", "PEM"}, noOtherStores},
	{"ssl.keymanager.algorithm", []string{"SunX509", "PKIX", "NewSunX509", "IbmX509"}, noJavaClasses},
	{"ssl.trustmanager.algorithm", []string{"PKIX", "SunX509", "IbmX509", "IbmPKIX"}, noJavaClasses},
	{"ssl.provider", []string{"SunJSSE"}, noJavaClasses},
	{"ssl.engine.factory.class", []string{"org.apache.kafka.common.security.ssl.DefaultSslEngineFactory"}, noJavaClasses},
	{"security.providers", nil, noJavaClasses},
	{"ssl.providers", []string{"default", "legacy", "default,legacy", "legacy,default"}, noOpenSSL},
	{"ssl.engine.location", nil, noOpenSSL},
	{"ssl.engine.id", []string{"dynamic"}, noOpenSSL},
	{"ssl.curves.list", nil, noOpenSSL},
	{"ssl.sigalgs.list", nil, noOpenSSL},
	{"ssl.ca.certificate.stores", []string{"Root"}, noOtherStores},
	{"ssl.crl.location", nil, "a revoked certificate would be trusted"},
}

var saslRestrictions = []restriction{
	{keyHandler, []string{
		oauthPackage + "OAuthBearerLoginCallbackHandler", oauthPackage + "secured.OAuthBearerLoginCallbackHandler", strimziHandler,
	}, noJavaClasses},
	{"sasl.client.callback.handler.class", nil, noJavaClasses},
	{"sasl.login.class", nil, noJavaClasses},
}

var oauthRestrictions = []restriction{
	{"sasl.oauthbearer.jwt.retriever.class", []string{oauthPackage + "ClientCredentialsJwtRetriever", oauthPackage + "DefaultJwtRetriever"}, noOtherGrants},
	{"sasl.oauthbearer.jwt.validator.class", []string{oauthPackage + "ClientJwtValidator", oauthPackage + "DefaultJwtValidator"}, noJavaClasses},
	{"sasl.oauthbearer.method", []string{"oidc"}, noOtherGrants},
	{"sasl.oauthbearer.grant.type", []string{"client_credentials"}, noOtherGrants},
	{"sasl.oauthbearer.metadata.authentication.type", []string{"none"}, noOtherGrants},
	{"sasl.oauthbearer.assertion.file", nil, noOtherGrants},
	{"sasl.oauthbearer.assertion.private.key.file", nil, noOtherGrants},
	{"sasl.oauthbearer.assertion.private.key.pem", nil, noOtherGrants},
	{"enable.sasl.oauthbearer.unsecure.jwt", []string{"false"}, noOtherGrants},
}

var allRestrictions = slices.Concat(tlsRestrictions, saslRestrictions, oauthRestrictions)

func restrictedKeys() []string {
	var keys []string
	for _, r := range allRestrictions {
		keys = append(keys, r.key)
	}
	return keys
}

func (r restriction) accepts(value string) bool {
	return slices.ContainsFunc(r.accepted, func(accepted string) bool { return strings.EqualFold(accepted, value) })
}

// isAcceptedValue reports whether key is restricted, and value only describes what this package does anyway.
func isAcceptedValue(key, value string) bool {
	return slices.ContainsFunc(allRestrictions, func(r restriction) bool { return r.key == key && r.accepts(value) })
}

func (v *values) checkRestrictions(restrictions []restriction) error {
	for _, r := range restrictions {
		value := v.read(r.key)
		if value == "" || r.accepts(value) {
			continue
		}
		if len(r.accepted) == 0 {
			// The value is not shown, because it may be a key or a token.
			return invalid("%s is not supported: %s", r.key, r.reason).WithHint("remove that setting if the connection does not need it")
		}
		return invalid("%s=%s is not supported: %s", r.key, printable(value), r.reason).WithHint("use %s", words.Or(r.accepted))
	}
	return nil
}
