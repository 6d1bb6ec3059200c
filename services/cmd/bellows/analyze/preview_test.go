package analyze

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/bellows-autoscaler/bellows/pkg/manifest"
)

const floorProvider = "{type: Static, priority: 0, static: {replicas: 1}}"

func ihpaWith(providers ...string) string {
	return `apiVersion: autoscaling.kapacitystack.io/v1alpha1
kind: IntelligentHorizontalPodAutoscaler
metadata: {name: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  minReplicas: 2
  maxReplicas: 30
  portraitProviders: [` + strings.Join(providers, ", ") + "]\n"
}

func cronProvider(zone, start, end string, replicas int) string {
	return fmt.Sprintf("{type: Cron, priority: 5, cron: {crons: [{name: rush, timeZone: %q, start: %q, end: %q, replicas: %d}]}}", zone, start, end, replicas)
}

func preview(t *testing.T, file, flags string) (stdout, stderr string, err error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("ihpa.yaml", []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	return bellows(t, "preview -f ihpa.yaml --output csv "+flags)
}

func TestPreviewPrintsTheStartAndEachChange(t *testing.T) {
	for name, c := range map[string]struct {
		file, flags string
		want        []string
	}{
		"a start in the skipped hour opens at the jump": {
			ihpaWith(floorProvider, cronProvider("America/New_York", "30 2 * * *", "0 5 * * *", 10)), "--from 2026-03-08 --for 24h",
			[]string{"2026-03-08T00:00:00Z,2,Static", "2026-03-08T07:00:00Z,10,Cron", "2026-03-08T09:00:00Z,2,Static"},
		},
		"a start in the repeated hour opens once": {
			ihpaWith(floorProvider, cronProvider("America/New_York", "30 1 * * *", "0 5 * * *", 99)), "--from 2026-11-01T01:00:00+01:00 --for 1d",
			[]string{"2026-11-01T00:00:00Z,2,Static", "2026-11-01T05:30:00Z,30,Cron", "2026-11-01T10:00:00Z,2,Static"},
		},
		"a start inside a window, and no value after it": {
			ihpaWith(cronProvider("UTC", "0 21 * * 1-5", "0 3 * * *", 5)), "--from 2026-01-03T02:00 --for 48h",
			[]string{"2026-01-03T02:00:00Z,5,Cron", "2026-01-03T03:00:00Z,,"},
		},
		"a leap day": {
			ihpaWith(floorProvider, cronProvider("UTC", "0 8 29 2 *", "0 9 * * *", 5)), "--from 2026-01-01 --for 3y",
			[]string{"2026-01-01T00:00:00Z,2,Static", "2028-02-29T08:00:00Z,5,Cron", "2028-02-29T09:00:00Z,2,Static"},
		},
		"two providers that overlap": {
			ihpaWith(cronProvider("UTC", "0 1 * * *", "0 4 * * *", 3), cronProvider("UTC", "0 2 * * *", "0 3 * * *", 7)), "--from 2026-01-01T01:00 --for 3h",
			[]string{"2026-01-01T01:00:00Z,3,Cron", "2026-01-01T02:00:00Z,7,Cron", "2026-01-01T03:00:00Z,3,Cron"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			out, _, err := preview(t, c.file, c.flags)
			if diff := cmp.Diff(append([]string{"timestamp,replicas,provider"}, c.want...), strings.Fields(out)); err != nil || diff != "" {
				t.Errorf("error %v, rows (-want +got):\n%s", err, diff)
			}
		})
	}
}

func TestPreviewReadsAFileHoweverItWasSaved(t *testing.T) {
	plain := ihpaWith(floorProvider)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	if err != nil {
		t.Fatal(err)
	}
	for name, file := range map[string]string{
		"by Notepad":         "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"by PowerShell":      utf16,
		"beside other kinds": "# The shop.\n---\n{apiVersion: v1, kind: Service, metadata: {name: shop}}\n---\n" + plain + "---\n",
		"by kubectl get":     "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(plain, "\n", "\n  "),
		"with an empty key":  plain + "  behavior:\n",
	} {
		t.Run(name, func(t *testing.T) {
			if out, _, err := preview(t, file, "--from 2026-01-01"); err != nil || !strings.HasSuffix(out, "2026-01-01T00:00:00Z,2,Static\n") {
				t.Errorf("got %q, %v", out, err)
			}
		})
	}
}

func TestPreviewNamesWhatIsWrong(t *testing.T) {
	good := ihpaWith(floorProvider)
	for name, c := range map[string]struct{ file, flags, want string }{
		"an unknown zone":         {ihpaWith(cronProvider("Europe/Atlantis", "0 8 * * *", "0 9 * * *", 5)), "", `timeZone of rule "rush" is "Europe/Atlantis"`},
		"a day that never comes":  {ihpaWith(cronProvider("UTC", "0 8 31 6 *", "0 9 * * *", 5)), "", `start of rule "rush"`},
		"a zone with no schedule": {ihpaWith(cronProvider("UTC", "CRON_TZ=Asia/Tokyo", "0 9 * * *", 5)), "", `start of rule "rush"`},
		"a type with no member":   {ihpaWith("{type: Static, priority: 0}"), "", "spec.portraitProviders[0].static must be set"},
		"a negative count":        {ihpaWith(cronProvider("UTC", "0 8 * * *", "0 9 * * *", -1)), "", "crons[0].replicas"},
		"no maximum":              {strings.Replace(good, "  maxReplicas: 30\n", "", 1), "", "spec.maxReplicas"},
		"a misspelled field":      {strings.Replace(good, "minReplicas", "minreplicas", 1), "", "spec.minreplicas"},
		"two IHPAs":               {good + "---\n" + strings.ReplaceAll(good, "shop", "cart"), "", `"shop", "cart"`},
		"no IHPA":                 {"", "", "holds no"},
		"a huge file":             {strings.Repeat("# padding\n", manifest.MaxBytes/9), "", "limit"},
		"day and month":           {good, "--from 03/04/2026", "--from"},
		"a century":               {good, "--for 100y", "at most 10y"},
	} {
		t.Run(name, func(t *testing.T) {
			if out, _, err := preview(t, c.file, c.flags); err == nil || !strings.Contains(err.Error(), c.want) || out != "" {
				t.Errorf("got %q and the error %v, want only an error with %q", out, err, c.want)
			}
		})
	}
}
