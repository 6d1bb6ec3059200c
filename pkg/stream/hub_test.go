package stream_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/utils/clock"

	syncv1 "github.com/bellows-autoscaler/bellows/gen/bellows/sync/v1"
	"github.com/bellows-autoscaler/bellows/pkg/rpc/rpctest"
	"github.com/bellows-autoscaler/bellows/pkg/stream"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	hub   = stream.Hub[*syncv1.Manifest]
	event = stream.Event[*syncv1.Manifest]
)

func key(text string) stream.Key {
	namespace, name, _ := strings.Cut(text, "/")
	return stream.Key{Namespace: namespace, Name: name}
}

// value reads text such as "shop/a=1", which is also what show writes.
func value(text string) *syncv1.Manifest {
	name, content, _ := strings.Cut(text, "=")
	return &syncv1.Manifest{Key: stream.ObjectKey(key(name)), Kind: content}
}

func show(m *syncv1.Manifest) string { return stream.KeyOf(m.GetKey()).String() + "=" + m.GetKind() }

func newHub(values ...string) *hub {
	h := stream.NewHub[*syncv1.Manifest](clock.RealClock{})
	for _, text := range values {
		h.Set(value(text))
	}
	return h
}

// watch returns a check of all that a watcher has been sent since the last check.
// In between, the watcher reads nothing. It needs a synctest bubble, whose clock is fake.
func watch(t *testing.T, h *hub, filter string) func(want ...string) {
	lines := make(chan string)
	rpctest.Background(t, func(ctx context.Context) {
		err := h.Watch(ctx, key(filter), func(e event) error {
			line := strings.TrimPrefix(e.Mark.String(), "WATCH_MARK_")
			if e.Changed != nil {
				line = show(e.Changed)
			} else if e.Deleted != nil {
				line = "-" + stream.KeyOf(e.Deleted).String()
			}
			select {
			case lines <- line:
			case <-ctx.Done():
			}
			return nil
		})
		if status.Code(err) != codes.Canceled {
			t.Errorf("the watch ended with %v", err)
		}
	})
	return func(want ...string) {
		t.Helper()
		var got []string
		for {
			synctest.Wait()
			select {
			case line := <-lines:
				got = append(got, line)
			default:
				if diff := cmp.Diff(want, got); diff != "" {
					t.Error(diff)
				}
				return
			}
		}
	}
}

func TestAWatchSendsASnapshotThenSyncedThenChangesAndHeartbeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHub("shop/b=1", "shop/a=1", "bank/a=1")
		want := watch(t, h, "shop/")
		want()
		h.MarkSynced()
		want("shop/a=1", "shop/b=1", "SYNCED")

		h.Set(value("shop/a=1"))
		h.Set(value("bank/a=2"))
		h.Delete(key("bank/a"))
		want()
		h.Set(value("shop/a=2"))
		h.Delete(key("shop/b"))
		want("shop/a=2", "-shop/b")
		time.Sleep(stream.HeartbeatInterval)
		want("HEARTBEAT")
	})
}

func TestASlowWatcherGetsTheNewestValuesAndDelaysNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHub("shop/a=0", "shop/b=0")
		h.MarkSynced()
		slow, quick := watch(t, h, ""), watch(t, h, "shop/a")
		slow("shop/a=0", "shop/b=0", "SYNCED")
		quick("shop/a=0", "SYNCED")
		for i := 1; i <= 100; i++ {
			h.Set(value(fmt.Sprint("shop/a=", i)))
			quick(fmt.Sprint("shop/a=", i))
		}
		h.Set(value("shop/brief=1"))
		h.Delete(key("shop/brief"))
		h.Delete(key("shop/b"))
		h.Set(value("shop/b=again"))
		slow("shop/a=1", "shop/a=100", "shop/b=again")
	})
}

func TestPagesSkipAndRepeatNothingWhileValuesChange(t *testing.T) {
	h := newHub("a/x=", "a/y=", "a-b/x=", "b/x=", "b/y=")
	h.MarkSynced()
	var got []string
	for token, more := "", true; more; more = token != "" {
		values, next, err := h.Page("", 2, token)
		if err != nil {
			t.Fatal(err)
		}
		for _, v := range values {
			got = append(got, show(v))
		}
		h.Delete(key(next))
		token = next
	}
	if diff := cmp.Diff([]string{"a/x=", "a/y=", "a-b/x=", "b/x=", "b/y="}, got); diff != "" {
		t.Error(diff)
	}
	if values, next, err := h.Page("a", 1, ""); len(values) != 1 || next != "" || err != nil {
		t.Errorf("one namespace gave %v, %q, %v", values, next, err)
	}
	for asked, want := range map[int32]int{-1: 500, 0: 500, 7: 7, 501: 500} {
		if got := stream.PageSize(asked); got != want {
			t.Errorf("PageSize(%d) = %d", asked, got)
		}
	}
}

func TestReadsTellNotYetFromNotThere(t *testing.T) {
	h := newHub("shop/a=1")
	want := func(name, token string, getCode, pageCode codes.Code) {
		t.Helper()
		_, getErr := h.Get(key(name))
		_, _, pageErr := h.Page("", 0, token)
		if status.Code(getErr) != getCode || status.Code(pageErr) != pageCode {
			t.Errorf("Get %q gave %v, and Page %q gave %v", name, getErr, token, pageErr)
		}
	}
	want("shop/b", "", codes.Unavailable, codes.Unavailable)
	h.MarkSynced()
	want("shop/b", "", codes.NotFound, codes.OK)
	want("shop/a", "shop/a", codes.OK, codes.OK)
	want("shop/", "made-up", codes.InvalidArgument, codes.InvalidArgument)
}
