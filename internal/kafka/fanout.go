package kafka

import "sync"

// askEach asks all at once, and waits for all. Each has an answer, which may be partial; only those that failed have a failure.
func askEach[K comparable, V any](all []K, ask func(K) (V, error)) (answers map[K]V, failures map[K]error) {
	answers, failures = make(map[K]V, len(all)), map[K]error{}
	var mu sync.Mutex
	var side sync.WaitGroup
	for _, one := range all {
		side.Go(func() {
			answer, err := ask(one)
			mu.Lock()
			defer mu.Unlock()
			if answers[one] = answer; err != nil {
				failures[one] = err
			}
		})
	}
	side.Wait()
	return answers, failures
}
