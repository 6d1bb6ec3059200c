package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bellows-autoscaler/bellows/tools/localcluster"
)

// A launch says how the services are started.
type launch struct {
	command                         string
	generatorFlags, controllerFlags string
}

func (l *launch) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&l.command, "bellows", filepath.Join("bin", "bellows"), "the bellows command")
	flags.StringVar(&l.generatorFlags, "generator-flags", "", "further flags for portrait-generator, with spaces between")
	flags.StringVar(&l.controllerFlags, "controller-flags", "", "further flags for replica-controller, with spaces between")
}

// args hands the launch on to the supervisor.
func (l launch) args() []string {
	return []string{"--bellows=" + l.command, "--generator-flags=" + l.generatorFlags, "--controller-flags=" + l.controllerFlags}
}

func (l launch) options(dir string) localcluster.Options {
	return localcluster.Options{Dir: dir, Bellows: l.command, ServiceArgs: map[string][]string{
		localcluster.PortraitGenerator: strings.Fields(l.generatorFlags),
		localcluster.ReplicaController: strings.Fields(l.controllerFlags),
	}}
}
