package sshclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/crypto/ssh"

	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/host/internal/process"
)

// login is one SSH handshake.
type login struct {
	ctx      context.Context
	route    *route
	secrets  *secrets
	watchdog *watchdog
	conn     *watchedConn
	agent    io.Closer

	// attempts holds the attempts that have not been made yet, in order.
	attempts     []attempt
	passwordSent bool
	// notes say why a key or a login method could not be used.
	notes []string
}

type attempt struct {
	name   string
	method ssh.AuthMethod
}

// logIn runs the handshake over conn, and closes conn if it fails.
func (c *Client) logIn(ctx context.Context, rt *route, conn net.Conn) (client *ssh.Client, err error) {
	l := &login{ctx: ctx, route: rt, secrets: c.secrets, conn: &watchedConn{Conn: conn}, watchdog: newWatchdog(ctx, rt.timeout)}
	l.watchdog.guard(conn)
	defer func() {
		fired := l.watchdog.stop()
		if fired {
			client = nil
			err = timedOutAt(ctx, rt, "finish the SSH handshake")
		}
		if l.agent != nil {
			process.CloseAll(l.agent)
		}
		if err != nil {
			process.CloseAll(conn)
		}
	}()

	keys, err := loadHostKeys(rt)
	if err != nil {
		return nil, err
	}
	if err := l.planAttempts(); err != nil {
		return nil, err
	}
	session, channels, requests, err := ssh.NewClientConn(l.conn, rt.address(), &ssh.ClientConfig{
		User:              rt.user,
		HostKeyCallback:   keys.check,
		HostKeyAlgorithms: keys.algorithms(),
		AuthCallback:      l.nextAttempt,
	})
	if err != nil {
		return nil, l.explain(err)
	}
	return ssh.NewClient(session, channels, requests), nil
}

func (l *login) planAttempts() error {
	groups, err := l.keyGroups()
	if err != nil {
		return err
	}
	for _, keys := range groups {
		l.attempts = append(l.attempts, attempt{"publickey", publicKeyMethod(keys)})
	}
	if !l.secrets.canGetLoginPassword() {
		return nil
	}
	if l.route.allowsInteractive {
		l.attempts = append(l.attempts, attempt{"keyboard-interactive", ssh.KeyboardInteractive(l.answer)})
	}
	if l.route.allowsPassword {
		l.attempts = append(l.attempts, attempt{"password", ssh.PasswordCallback(l.password)})
	}
	return nil
}

func (l *login) nextAttempt(state *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	// The library takes a dropped connection for a failed attempt and goes on.
	if l.conn.broken.Load() {
		return nil, io.ErrUnexpectedEOF
	}
	for i, a := range l.attempts {
		// A password that failed once is not sent again, because each failure counts towards locking the account.
		repeatsPassword := a.name == "password" && l.passwordSent
		if slices.Contains(state.AllowedMethods, a.name) && !repeatsPassword {
			l.attempts = slices.Delete(l.attempts, i, i+1)
			return a.method, nil
		}
	}
	if l.passwordSent {
		l.secrets.forgetLoginPassword(l.route)
		l.notef("the password was not accepted")
	}
	l.notef("the host accepts: %s", strings.Join(state.AllowedMethods, ", "))
	return nil, l.refusal().
		WithHint("check --ssh-user, and load a key with ssh-add or name one with --ssh-identity; a password comes from %s", host.SSHPasswordVar)
}

func (l *login) password() (string, error) {
	resume := l.watchdog.pause()
	defer resume()
	password, err := l.secrets.loginPassword(l.ctx, l.route)
	l.passwordSent = err == nil
	return password, err
}

// answer gives the password only to a question that asks for a password, and only once.
// The user answers the other questions.
func (l *login) answer(_, _ string, questions []string, echoed []bool) ([]string, error) {
	answers := make([]string, len(questions))
	for i, question := range questions {
		var err error
		if !echoed[i] && !l.passwordSent && asksForPassword(question) {
			answers[i], err = l.password()
		} else {
			resume := l.watchdog.pause()
			answers[i], err = l.secrets.ask(l.ctx, "", fmt.Sprintf("%s asks %q", l.route.alias, strings.TrimRight(question, ": ")))
			resume()
		}
		if err != nil {
			l.notef("the host asks %q: %v", question, err)
			return nil, err
		}
	}
	return answers, nil
}

func asksForPassword(question string) bool {
	question = strings.ToLower(question)
	return strings.Contains(question, "password") && !strings.Contains(question, "one-time")
}

func (l *login) refusal() *fault.Error {
	return fault.New(fault.Refused, "%s refused the SSH login of %s", l.route.alias, l.route.user).WithDetails(l.notes...)
}

func (l *login) explain(err error) error {
	if explained, ok := errors.AsType[*fault.Error](err); ok {
		return explained
	}
	if _, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		return fault.New(fault.Refused, "the SSH handshake with %s failed: %w", l.route.alias, err)
	}
	if strings.Contains(strings.ToLower(err.Error()), "too many authentication") {
		return l.refusal().WithDetails("too many keys were offered").
			WithHint("name the right key with --ssh-identity, or with IdentityFile and IdentitiesOnly yes")
	}
	failure := unreachable(l.ctx, l.route, err)
	if proxy, ok := l.conn.Conn.(*proxyConn); ok {
		return failure.WithDetails(proxy.lastErrorLines()...)
	}
	return failure
}

func (l *login) notef(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

// watchedConn remembers that its peer went away.
type watchedConn struct {
	net.Conn
	broken atomic.Bool
}

func (c *watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err != nil {
		c.broken.Store(true)
	}
	return n, err
}

func (c *watchedConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	if err != nil {
		c.broken.Store(true)
	}
	return n, err
}
