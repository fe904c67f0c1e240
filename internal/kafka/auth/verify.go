package auth

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"slices"
	"time"

	"kafkaops/internal/fault"
	"kafkaops/internal/words"
)

// verify checks the server's cipher suite, certificate and name.
func (t *TLS) verify(state tls.ConnectionState, host, peer string) error {
	// Go offers every suite of TLS 1.3, whatever it is told.
	if len(t.ciphers) > 0 && !slices.Contains(t.ciphers, state.CipherSuite) {
		return fault.New(fault.Denied, "%s chose %s, which %s does not allow", peer, tls.CipherSuiteName(state.CipherSuite), keyCiphers).
			WithHint("add that cipher suite there, or set %s=TLSv1.2", keyVersions)
	}
	if !t.checkChain {
		return nil
	}
	leaf := state.PeerCertificates[0]
	options := x509.VerifyOptions{Roots: t.roots, Intermediates: poolOf(state.PeerCertificates[1:])}
	chains, err := leaf.Verify(options)
	if err != nil {
		return t.explainUntrusted(err, state.PeerCertificates, peer)
	}
	if t.checkHost && !matchesHost(host, chains[0]) {
		return fault.New(fault.Denied, "the certificate of %s is for %s, not for %s", peer, words.Some(namesOf(leaf), 5), host).
			WithHint("connect by a name in the certificate, or skip this one check with an empty %s", keyHostCheck)
	}
	return nil
}

func (t *TLS) explainUntrusted(err error, sent []*x509.Certificate, peer string) error {
	if problem, ok := errors.AsType[x509.CertificateInvalidError](err); ok && problem.Reason == x509.Expired {
		whose := "the certificate of " + peer
		if !problem.Cert.Equal(sent[0]) {
			whose = "the CA certificate " + problem.Cert.Subject.String() + " of " + peer
		}
		return fault.New(fault.Denied, "%s %s", whose, validityProblem(problem.Cert)).WithHint("renew that certificate, or check this host's clock")
	}
	return fault.New(fault.Denied, "the certificate of %s is not trusted", peer).
		WithDetails("issued by: "+sent[len(sent)-1].Issuer.String(), "checked against: "+t.trustName, err.Error()).
		WithHint("put the issuer's certificate in %s or %s", keyTrustStore, keyCAFile)
}

// validityProblem is empty for a certificate that is valid now.
func validityProblem(cert *x509.Certificate) string {
	const layout = "2006-01-02 15:04 UTC"
	switch now := time.Now(); {
	case now.After(cert.NotAfter):
		return "expired on " + cert.NotAfter.UTC().Format(layout)
	case now.Before(cert.NotBefore):
		return "is not valid before " + cert.NotBefore.UTC().Format(layout)
	default:
		return ""
	}
}

// matchesHost accepts the common name of a certificate that has no DNS names. Java and OpenSSL do the same, and many
// brokers need it. The common name does not count under a CA that is limited to some domains, because Go checks
// those limits only against DNS names.
func matchesHost(host string, chain []*x509.Certificate) bool {
	leaf := chain[0]
	limited := slices.ContainsFunc(chain, func(c *x509.Certificate) bool {
		return len(c.PermittedDNSDomains)+len(c.ExcludedDNSDomains) > 0
	})
	if len(leaf.DNSNames) == 0 && !limited {
		leaf = &x509.Certificate{DNSNames: []string{leaf.Subject.CommonName}, IPAddresses: leaf.IPAddresses}
	}
	return leaf.VerifyHostname(host) == nil
}

func namesOf(cert *x509.Certificate) []string {
	names := slices.Clone(cert.DNSNames)
	if len(names) == 0 {
		names = append(names, "CN="+cert.Subject.CommonName)
	}
	for _, ip := range cert.IPAddresses {
		names = append(names, ip.String())
	}
	return names
}

func poolOf(certs []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, cert := range certs {
		pool.AddCert(cert)
	}
	return pool
}

func hostOf(address string) string {
	host, _, _ := net.SplitHostPort(address)
	return host
}
