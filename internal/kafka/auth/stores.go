package auth

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"

	"software.sslmate.com/src/go-pkcs12"
)

// secret is a password, and the setting that gave it.
type secret struct{ key, value string }

func (s secret) doesNotOpen(what string) error {
	if s.value == "" {
		return invalid("%s needs a password", what).WithHint("set %s", s.key)
	}
	return invalid("%s does not open %s", s.key, what).WithHint("check the password; in a properties file, a backslash is written twice")
}

type storeFormat int

const (
	formatUnknown storeFormat = iota
	formatJKS
	formatPKCS12
	formatPEM
)

// formatOf looks at the content and not at the store's name or type. keytool writes PKCS12 whatever the file is
// called, and Java opens a JKS or PKCS12 file under either type.
func formatOf(data []byte) storeFormat {
	switch {
	case bytes.HasPrefix(data, []byte{0xfe, 0xed, 0xfe, 0xed}):
		return formatJKS
	case len(data) > 1 && data[0] == 0x30 && data[1] >= 0x80:
		// These bytes start a long ASN.1 sequence.
		return formatPKCS12
	case bytes.Contains(data, []byte("-----BEGIN")):
		return formatPEM
	default:
		return formatUnknown
	}
}

func unknownFormat(in input) error {
	return invalid("%s is not a JKS, PKCS12 or PEM file", in.name).WithHint("check the path, or convert the store with keytool -importkeystore")
}

func trustedCertificates(in input, password secret) ([]*x509.Certificate, error) {
	switch formatOf(in.data) {
	case formatPEM:
		return pemCertificates(in)
	case formatJKS:
		return jksTrusted(in, password)
	case formatPKCS12:
		// A single certificate in DER starts with the same bytes.
		if cert, err := x509.ParseCertificate(in.data); err == nil {
			return []*x509.Certificate{cert}, nil
		}
		// One file often serves as both stores.
		if _, leaf, others, err := pkcs12.DecodeChain(in.data, password.value); err == nil {
			return append(others, leaf), nil
		}
		// Java 18's cacerts has no password, and Java opens it whatever password is given.
		if certs, err := pkcs12.DecodeTrustStore(in.data, ""); err == nil {
			return certs, nil
		}
		certs, err := pkcs12.DecodeTrustStore(in.data, password.value)
		return certs, pkcs12Failure(err, in, password, "write its certificates as PEM with openssl pkcs12 -nokeys, and name that file")
	default:
		return nil, unknownFormat(in)
	}
}

func identitiesIn(in input, storePassword, keyPassword secret) ([]tls.Certificate, error) {
	switch formatOf(in.data) {
	case formatPEM:
		return pemIdentity(in, in, keyPassword)
	case formatJKS:
		return jksIdentities(in, storePassword, keyPassword)
	case formatPKCS12:
		key, leaf, others, err := pkcs12.DecodeChain(in.data, storePassword.value)
		if err != nil {
			return nil, pkcs12Failure(err, in, storePassword, "it must hold one private key, under the store's password, and that key's certificate")
		}
		return identityOf(in.name, key, append([]*x509.Certificate{leaf}, others...))
	default:
		return nil, unknownFormat(in)
	}
}

func pkcs12Failure(err error, in input, password secret, hint string) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, pkcs12.ErrIncorrectPassword):
		return password.doesNotOpen(in.name)
	default:
		return invalid("cannot use %s: %w", in.name, err).WithHint("%s", hint)
	}
}

// parseCertificates skips a certificate that Go cannot read, because a bundle of public CAs has a few of them.
// It fails only if no certificate can be read.
func parseCertificates(in input, encoded [][]byte) ([]*x509.Certificate, error) {
	var certs []*x509.Certificate
	var failure error
	for _, der := range encoded {
		if cert, err := x509.ParseCertificate(der); err != nil {
			failure = invalid("cannot use the certificate in %s: %w", in.name, err).WithHint("have the certificate issued again")
		} else {
			certs = append(certs, cert)
		}
	}
	if len(certs) == 0 {
		return nil, failure
	}
	return certs, nil
}

func noKey(in input) error {
	return invalid("%s holds no private key", in.name).
		WithHint("give the client's own key, or remove the setting if the brokers ask for no certificate")
}

func unusableKey(in input) error {
	return invalid("the private key in %s is damaged, or of a kind that is not supported", in.name).WithHint("use an RSA, ECDSA or Ed25519 key")
}

// recoverPanic runs a library's parser that trusts the lengths in its input, and so may panic on a damaged file.
func recoverPanic[T any](parse func() (T, error)) (result T, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("it is malformed")
		}
	}()
	return parse()
}
