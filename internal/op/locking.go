package op

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"kafkaops/internal/fault"
	"kafkaops/internal/op/journal"
	"kafkaops/internal/op/lock"
)

// ErrLockUnavailable is a lock that the cluster cannot serve just now.
var ErrLockUnavailable = lock.ErrUnavailable

// ErrBusy is the refusal of a session while another process has locked the cluster's state folder.
var ErrBusy = errors.New("the state folder is in use")

type busyError struct{ error }

func (busyError) Is(target error) bool { return target == ErrBusy }

// lockDir keeps other processes on this host away from the cluster's journals.
func (s *Session) lockDir() error {
	me, err := json.Marshal(s.me)
	if err != nil {
		return err
	}
	s.dirLock, err = s.Folder.LockDir(me)
	if locked, is := errors.AsType[*journal.LockedError](err); is {
		var holder lock.Holder
		_ = json.Unmarshal(locked.Holder, &holder) // A zero Holder says that the holder is not known.
		busy := fault.Of(holder.Refusal())
		busy.Err = busyError{busy.Err}
		return busy
	}
	if err != nil {
		return fault.Of(err).WithHint("give --state-dir a folder that this login can write to")
	}
	s.me.StateID = fmt.Sprintf("%.12x", sha256.Sum256([]byte(s.dirLock.ID)))
	return nil
}

// CheckUnlocked refuses if another operation is known to be at work. It changes nothing.
func (s *Session) CheckUnlocked(ctx context.Context) error {
	if s.offline {
		return nil
	}
	err := lock.CheckUnlocked(ctx, s.Client, s.me)
	if err != nil && s.options.NoLock && fault.Of(err).Kind == fault.Denied {
		return nil
	}
	if err != nil || !s.options.DryRun || s.options.NoLock {
		return err
	}
	// A real run makes the remaining checks as it takes the lock.
	if err := s.CheckLockACL(ctx); err != nil {
		return err
	}
	return lock.CheckCreation(ctx, s.Client)
}

// CheckLockACL refuses a login that would be denied the lock. It sends nothing to the lock's broker.
func (s *Session) CheckLockACL(ctx context.Context) error {
	if s.options.NoLock || s.Client.MayJoin(ctx, lock.Group) {
		return nil
	}
	return lock.Denial()
}

// Lock takes the cluster's lock, unless the session has the lock, or is a dry run or StartOnly.
func (s *Session) Lock(ctx context.Context) error {
	if s.options.DryRun || s.options.StartOnly || s.lock != nil {
		return nil
	}
	acquired, err := s.options.Edges.AcquireLock(ctx, s.Client, s.me)
	if err == nil {
		s.lock = acquired
		return nil
	}
	cannotServe := errors.Is(err, lock.ErrUnavailable) || fault.Of(err).Kind == fault.Denied
	if cannotServe && s.options.NoLock {
		s.Events.Emit(Warnf("going on without the lock: %v", err))
		return nil
	}
	return err
}

// Held implements Guard. A session that has no lock still gives way to a session that has it.
func (s *Session) Held(ctx context.Context) error {
	if s.lock == nil {
		return s.CheckUnlocked(ctx)
	}
	err := s.lock.Held(ctx)
	if s.options.NoLock && errors.Is(err, lock.ErrUnavailable) {
		return nil
	}
	return err
}
