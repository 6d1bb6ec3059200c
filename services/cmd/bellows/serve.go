package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bellows-autoscaler/bellows/pkg/service"
	kubesync "github.com/bellows-autoscaler/bellows/services/kube-sync"
	portraitgenerator "github.com/bellows-autoscaler/bellows/services/portrait-generator"
	replicacontroller "github.com/bellows-autoscaler/bellows/services/replica-controller"
)

// The default ports differ, so that all the services can run on one machine. Metrics are 100 higher.
const (
	allPort = 7400 + iota
	kubeSyncPort
	portraitGeneratorPort
	replicaControllerPort
)

func serveCommand() *cobra.Command {
	serve := &cobra.Command{
		Use:     "serve",
		Short:   "Run a service",
		Example: "  bellows serve all --insecure --prometheus-url http://127.0.0.1:9090",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return fmt.Errorf("name a service: %s, %s, %s or all", service.KubeSync, service.PortraitGenerator, service.ReplicaController)
		},
	}
	serve.AddCommand(serveKubeSync(), servePortraitGenerator(), serveReplicaController(), serveAll())
	return serve
}

func serveKubeSync() *cobra.Command {
	return serviceCommand(service.KubeSync, "Stream the custom resources, and store the other services' state in them", kubeSyncPort,
		func() []service.Definition { return []service.Definition{kubesync.Definition()} })
}

func servePortraitGenerator() *cobra.Command {
	var options portraitgenerator.Options
	cmd := serviceCommand(service.PortraitGenerator, "Turn metrics into replica counts", portraitGeneratorPort,
		func() []service.Definition { return []service.Definition{portraitgenerator.Definition(options)} })
	options.AddFlags(cmd.Flags())
	options.Plugins.AddFlag(cmd.Flags())
	peerFlag(cmd, &options.KubeSync, service.KubeSync, kubeSyncPort)
	return cmd
}

func serveReplicaController() *cobra.Command {
	var options replicacontroller.Options
	cmd := serviceCommand(service.ReplicaController, "Choose each workload's replica count, and apply it", replicaControllerPort,
		func() []service.Definition { return []service.Definition{replicacontroller.Definition(options)} })
	options.Brake.AddFlags(cmd.Flags())
	options.Webhook.AddFlags(cmd.Flags())
	options.Plugins.AddFlag(cmd.Flags())
	peerFlag(cmd, &options.KubeSync, service.KubeSync, kubeSyncPort)
	peerFlag(cmd, &options.PortraitGenerator, service.PortraitGenerator, portraitGeneratorPort)
	return cmd
}

func serveAll() *cobra.Command {
	var (
		generator  portraitgenerator.Options
		controller replicacontroller.Options
	)
	cmd := serviceCommand("all", "Run all the services in one process, on one address", allPort, func() []service.Definition {
		controller.Plugins = generator.Plugins
		return []service.Definition{kubesync.Definition(), portraitgenerator.Definition(generator), replicacontroller.Definition(controller)}
	})
	generator.AddFlags(cmd.Flags())
	generator.Plugins.AddFlag(cmd.Flags())
	controller.Brake.AddFlags(cmd.Flags())
	controller.Webhook.AddFlags(cmd.Flags())
	return cmd
}

// serviceCommand asks for the definitions only once the flags are parsed.
func serviceCommand(name, short string, port int, definitions func() []service.Definition) *cobra.Command {
	options := service.Options{Listen: loopback(port), MetricsListen: loopback(port + 100)}
	cmd := &cobra.Command{
		Use:     name,
		Short:   short,
		Example: "  bellows serve " + name + " --insecure",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return service.Run(cmd.Context(), options, definitions()...)
		},
	}
	options.AddFlags(cmd.Flags())
	return cmd
}

func peerFlag(cmd *cobra.Command, address *string, name string, port int) {
	cmd.Flags().StringVar(address, name, loopback(port), "`address` of "+name)
}

func loopback(port int) string {
	return fmt.Sprintf("127.0.0.1:%d", port)
}
