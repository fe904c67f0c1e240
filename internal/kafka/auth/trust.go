package auth

import (
	"crypto/x509"
	"os"
	"path/filepath"

	"kafkaops/internal/textfile"
)

// loadRoots returns the CAs to trust, and their source for messages. CAs that the settings name replace the system's CAs.
func loadRoots(v *values) (pool *x509.CertPool, source string, err error) {
	key, value, err := v.oneOf(keyTrustStore, keyTrustStorePEM, keyCAFile, keyCAPEM)
	if err != nil {
		return nil, "", err
	}
	// "probe" is librdkafka's word for the system's CAs.
	if key == "" || (key == keyCAFile && value == "probe") {
		return nil, "the system's CAs", nil
	}
	password := secret{keyTrustStorePassword, v.read(keyTrustStorePassword)}
	in := input{name: key, data: []byte(value)}
	var certs []*x509.Certificate
	entries, readDirErr := os.ReadDir(resolvePath(v.dir, value))
	switch {
	case key == keyTrustStorePEM || key == keyCAPEM:
		certs, err = pemCertificates(in)
	case key == keyCAFile && readDirErr == nil:
		in.name += " " + value
		certs = certificatesIn(resolvePath(v.dir, value), entries)
	default:
		in, err = v.file(key, value)
		if err == nil {
			certs, err = trustedCertificates(in, password)
		}
	}
	if err != nil {
		return nil, "", err
	}
	if len(certs) == 0 {
		return nil, "", invalid("%s holds no certificate", in.name).WithHint("give the certificate of the CA that signed the brokers' certificates")
	}
	return poolOf(certs), in.name, nil
}

// certificatesIn returns the PEM certificates in a folder of CAs, and skips every other file.
func certificatesIn(folder string, entries []os.DirEntry) []*x509.Certificate {
	var certs []*x509.Certificate
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if _, err := textfile.SizeOfRegular(path); err != nil {
			continue
		}
		if text, err := textfile.Store.Read(path); err == nil {
			found, _ := pemCertificates(input{data: text})
			certs = append(certs, found...)
		}
	}
	return certs
}
