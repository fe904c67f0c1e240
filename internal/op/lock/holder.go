package lock

import (
	"fmt"
	"os"
	"os/user"
	"time"

	"kafkaops/internal/fault"
)

// Holder says who has the lock.
type Holder struct {
	User    string    `json:"user"`
	Host    string    `json:"host"`
	PID     int       `json:"pid"`
	Command string    `json:"command"`
	Since   time.Time `json:"since"`
	// StateID stands for the state folder. Only one process at a time can lock that folder, so a holder
	// with our own host and StateID is dead.
	StateID string `json:"seat,omitempty"`
}

// Me describes this process.
func Me(command string) Holder {
	me := Holder{User: fmt.Sprint("uid ", os.Getuid()), PID: os.Getpid(), Command: command, Since: time.Now().UTC().Truncate(time.Second)}
	if current, err := user.Current(); err == nil {
		me.User = current.Username
	}
	me.Host, _ = os.Hostname() // Without the host name, the other fields still tell who the holder is.
	return me
}

func (h Holder) String() string {
	if h.Command == "" {
		return "its holder is not known yet"
	}
	return fmt.Sprintf("%s@%s, running %s (pid %d) since %s", h.User, h.Host, h.Command, h.PID, h.Since.Format(time.RFC3339))
}

// Refusal is the error for a cluster that h is working on.
func (h Holder) Refusal() error {
	return fault.New(fault.Refused, "another operation holds this cluster's lock: %s", h).
		WithHint("wait for that operation to end; if its process has died, the lock frees itself within %s", sessionTimeout)
}

// isDeadFor reports whether h is a dead process that had the state folder that me has now.
func (h Holder) isDeadFor(me Holder) bool {
	return h.StateID != "" && h.StateID == me.StateID && h.Host == me.Host
}
