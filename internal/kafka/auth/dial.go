package auth

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"syscall"
	"time"

	"kafkaops/internal/fault"
)

// dialTimeout equals franz-go's default, which franz-go does not apply to a custom dialer.
const dialTimeout = 10 * time.Second

// Dial connects to a broker. A failure that the settings or a certificate caused is of kind Denied,
// whether it appears now or at the first use of the connection.
func (t *TLS) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	c := &conn{address: address, identities: t.identities, everAccepted: &t.everAccepted}
	config := t.configFor(hostOf(address), address)
	config.GetClientCertificate = c.chooseCertificate
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: dialTimeout}, Config: config}
	var err error
	c.Conn, err = dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, c.explain(err)
	}
	return c, nil
}

// conn explains a rejection of the client's certificate. In TLS 1.3 the rejection comes only after the handshake.
type conn struct {
	net.Conn
	address    string
	identities []tls.Certificate
	// requested says that the broker asked for a certificate. sent is the certificate that the broker got, if any.
	requested bool
	sent      *tls.Certificate
	// accepted is set once this connection has had a reply. everAccepted is the field of the same name in TLS.
	accepted     atomic.Bool
	everAccepted *atomic.Bool
}

// chooseCertificate follows Java: a certificate that the broker would not accept is not sent, because a certificate may be optional.
func (c *conn) chooseCertificate(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
	c.requested = true
	for i := range c.identities {
		if request.SupportsCertificate(&c.identities[i]) == nil {
			c.sent = &c.identities[i]
			return c.sent, nil
		}
	}
	return &tls.Certificate{}, nil
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 && !c.accepted.Load() {
		c.accepted.Store(true)
		c.everAccepted.Store(true)
	}
	if err != nil && !c.accepted.Load() {
		err = c.explain(err)
	}
	return n, err
}

func (c *conn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	if HungUp(err) && !c.accepted.Load() {
		// The broker's alert is still there to be read.
		if _, readErr := c.Read(make([]byte, 1)); readErr != nil {
			err = readErr
		}
	}
	return n, err
}

func (c *conn) explain(err error) error {
	alert := alertIn(err)
	if alert == "tls: internal error" {
		// This is the server's own problem, and it may be temporary.
		return err
	}
	// A broker that is stopping also closes the connection, and the certificate that it asked for may be optional.
	// So a closed connection counts as a refusal only if no broker has ever accepted these settings.
	refused := alert != "" || (HungUp(err) && !c.everAccepted.Load())
	switch {
	case c.requested && c.sent == nil && refused:
		if len(c.identities) == 0 {
			return fault.New(fault.Denied, "%s requires a client certificate", c.address).
				WithHint("name a certificate with %s, or with %s and %s", keyKeyStore, keyCertificateFile, keyKeyFile)
		}
		return fault.New(fault.Denied, "%s does not accept client certificates issued by %s", c.address, c.identities[0].Leaf.Issuer).
			WithHint("use a certificate from a CA in the broker's trust store, and include its chain")
	case alert == "":
		return err
	case c.sent != nil && validityProblem(c.sent.Leaf) != "":
		return fault.New(fault.Denied, "%s rejected the client certificate %s, which %s",
			c.address, c.sent.Leaf.Subject, validityProblem(c.sent.Leaf)).
			WithHint("renew the client certificate")
	case c.sent != nil:
		return fault.New(fault.Denied, "%s rejected the client certificate %s (%s)", c.address, c.sent.Leaf.Subject, alert).
			WithHint("use a certificate from a CA in the broker's trust store, and include its chain")
	default:
		return fault.New(fault.Denied, "%s refused the TLS handshake (%s)", c.address, alert).
			WithHint("check that it has a certificate, and shares a version and a cipher suite with %s and %s", keyVersions, keyCiphers)
	}
}

// alertIn returns the TLS alert that the server sent, or "" if err is no alert. A broker that is
// shutting down sends "user canceled", which is not a refusal.
func alertIn(err error) string {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" && op.Err.Error() != "tls: user canceled" {
		return op.Err.Error()
	}
	return ""
}

// HungUp reports whether err is a server that ended a connection without saying why.
func HungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// SpeaksTLS reports whether the server at address answers the start of a TLS handshake with TLS. Nothing else is sent.
func SpeaksTLS(ctx context.Context, address string) bool {
	// With no roots, every certificate ends the handshake.
	dialer := tls.Dialer{Config: &tls.Config{RootCAs: poolOf(nil)}}
	c, err := dialer.DialContext(ctx, "tcp", address)
	if err == nil {
		_ = c.Close()
	}
	_, sentCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	return err == nil || sentCertificate || alertIn(err) != ""
}
