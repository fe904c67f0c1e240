package auth

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"

	"github.com/youmark/pkcs8"

	"kafkaops/internal/lazy"
)

var pemMarker = lazy.Regexp(`\s*(-----(?:BEGIN|END) [A-Z0-9 ]+-----)\s*`)

// pemBlocks also reads PEM on one line, which is what continued lines of a properties file become.
func pemBlocks(in input) ([]*pem.Block, error) {
	var blocks []*pem.Block
	rest := pemMarker().ReplaceAll(in.data, []byte("\n$1\n"))
	for {
		var block *pem.Block
		block, rest = pem.Decode(rest)
		if block == nil {
			break
		}
		blocks = append(blocks, block)
	}
	if len(blocks) == 0 || len(blocks) != bytes.Count(in.data, []byte("-----BEGIN")) {
		return nil, invalid("%s is not PEM, or is cut short", in.name).
			WithHint("give the whole text from -----BEGIN to -----END; in a properties file, end each line but the last with a backslash")
	}
	return blocks, nil
}

func pemCertificates(in input) ([]*x509.Certificate, error) {
	blocks, err := pemBlocks(in)
	if err != nil {
		return nil, err
	}
	var encoded [][]byte
	for _, block := range blocks {
		if block.Type == "CERTIFICATE" {
			encoded = append(encoded, block.Bytes)
		}
	}
	return parseCertificates(in, encoded)
}

func pemIdentity(keys, chain input, password secret) ([]tls.Certificate, error) {
	key, err := pemKey(keys, password)
	if err != nil {
		return nil, err
	}
	certs, err := pemCertificates(chain)
	if err != nil {
		return nil, err
	}
	return identityOf(chain.name, key, certs)
}

func pemKey(in input, password secret) (crypto.PrivateKey, error) {
	blocks, err := pemBlocks(in)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(blocks, func(block *pem.Block) bool { return strings.HasSuffix(block.Type, "PRIVATE KEY") })
	if i < 0 {
		return nil, noKey(in)
	}
	block := blocks[i]
	switch {
	case block.Type == "ENCRYPTED PRIVATE KEY":
		key, err := recoverPanic(func() (crypto.PrivateKey, error) {
			return pkcs8.ParsePKCS8PrivateKey(block.Bytes, []byte(password.value))
		})
		if err == nil {
			return key, nil
		}
		if password.value == "" || strings.Contains(err.Error(), "incorrect password") {
			return nil, password.doesNotOpen("the key in " + in.name)
		}
		return nil, invalid("the key in %s is encrypted in a way that is not supported", in.name).
			WithHint("encrypt it again with openssl pkcs8 -topk8 -v2 aes-256-cbc")
	case block.Headers["DEK-Info"] != "":
		//nolint:staticcheck // The format is weak, but "openssl rsa -aes256" wrote it for many years.
		der, err := x509.DecryptPEMBlock(block, []byte(password.value))
		if err == nil {
			if key, err := parseKey(block.Type, der); err == nil {
				return key, nil
			}
		}
		return nil, password.doesNotOpen("the key in " + in.name)
	}
	key, err := parseKey(block.Type, block.Bytes)
	if err != nil {
		return nil, unusableKey(in)
	}
	return key, nil
}

func parseKey(kind string, der []byte) (crypto.PrivateKey, error) {
	switch kind {
	case "RSA PRIVATE KEY":
		return x509.ParsePKCS1PrivateKey(der)
	case "EC PRIVATE KEY":
		return x509.ParseECPrivateKey(der)
	default:
		return x509.ParsePKCS8PrivateKey(der)
	}
}
