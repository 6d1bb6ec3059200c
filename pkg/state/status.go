package state

import (
	"context"
	"fmt"
)

// CommitStatus is Mirror for a caller who must know that the edit is stored. It is made once, to the given object.
func (s *Store[T]) CommitStatus(ctx context.Context, object T, edit func(T)) error {
	if err := s.writeStatus(ctx, object, edit); err != nil {
		return fmt.Errorf("write the status of %s %s: %w", s.kind, object.GetName(), err)
	}
	return nil
}
