package reassign

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"kafkaops/internal/fault"
)

// readDocument walks {"version":1,"kafkaops":…,listKey:[…]}. It calls item once for each item of the list.
func readDocument(name string, text []byte, listKey string, origin, item func(*walker) error) error {
	text, err := strictJSON(text)
	if err != nil {
		return Problems{{File: name, Message: err.Error(), Hint: correctHint()}}.Err()
	}
	w := newWalker(text)
	err = w.document(listKey, origin, item)
	if err == nil {
		return nil
	}
	hint := fault.Of(err).Advice()
	if hint.IsZero() {
		hint = correctHint()
	}
	return Problems{{File: name, Line: w.line, Message: err.Error(), Hint: hint}}.Err()
}

// strictJSON returns the text as valid JSON, with every value on the line where it was.
func strictJSON(text []byte) ([]byte, error) {
	if json.Valid(text) {
		return text, nil
	}
	text = blankCommentsAndCommas(text)
	if json.Valid(text) {
		return text, nil
	}
	err := json.Unmarshal(text, new(json.RawMessage))
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		line := 1 + bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return nil, fmt.Errorf("it is not JSON: %w", err)
}

func (w *walker) document(listKey string, origin, item func(*walker) error) error {
	if w.peek() != '{' {
		return fmt.Errorf("it must be an object with a %q list", listKey)
	}
	found := false
	err := w.object("", func(key []byte) error {
		w.mark()
		switch string(key) {
		case "version":
			return w.version()
		case "kafkaops":
			return origin(w)
		case listKey:
			found = true
			return w.items(listKey, item)
		default:
			return w.skip()
		}
	})
	if err == nil && !found {
		return fmt.Errorf("it has no %q list", listKey)
	}
	return err
}

func (w *walker) version() error {
	var version int
	if err := decode(w, "version", &version); err != nil {
		return fmt.Errorf(`%w; write "version":1`, err)
	}
	if version != 1 {
		return fmt.Errorf("its version is %d, and Kafka knows only version 1", version)
	}
	return nil
}

func (w *walker) items(listKey string, item func(*walker) error) error {
	if w.peek() != '[' {
		return fmt.Errorf("%q must be a list", listKey)
	}
	return w.list(listKey, func() error {
		w.mark()
		return item(w)
	})
}
