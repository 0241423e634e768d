package deploy

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// An object has the fields of any kind that these tests read.
type object struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct {
		Replicas    int
		ServiceName string `yaml:"serviceName"`
		Template    struct {
			Metadata struct{ Labels map[string]string }
			Spec     podSpec
		}
		Selector map[string]any
		Ports    []struct {
			Port       int
			TargetPort string `yaml:"targetPort"`
		}
	}
}

type podSpec struct {
	Grace      int `yaml:"terminationGracePeriodSeconds"`
	Containers []containerSpec
	Volumes    []struct {
		Name   string
		Secret struct {
			SecretName string `yaml:"secretName"`
			Items      []struct{ Key, Path string }
		}
		ConfigMap struct{ Name string } `yaml:"configMap"`
	}
}

type containerSpec struct {
	Image         string
	Command, Args []string
	EnvFrom       []struct {
		ConfigMapRef struct{ Name string } `yaml:"configMapRef"`
	} `yaml:"envFrom"`
	Env []struct {
		Name, Value string
		ValueFrom   struct {
			FieldRef struct {
				FieldPath string `yaml:"fieldPath"`
			} `yaml:"fieldRef"`
		} `yaml:"valueFrom"`
	}
	Ports []struct {
		Name          string
		ContainerPort int `yaml:"containerPort"`
	}
	VolumeMounts []struct {
		Name      string
		MountPath string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
	Liveness  probeSpec `yaml:"livenessProbe"`
	Readiness probeSpec `yaml:"readinessProbe"`
}

type probeSpec struct {
	HTTPGet struct{ Scheme, Port, Path string } `yaml:"httpGet"`
}

// A manifest is an overlay's objects, and the Secrets and ConfigMaps that its user makes.
type manifest struct {
	t       *testing.T
	objects []*object
	data    map[string]map[string]string
}

func render(t *testing.T, overlay string) string {
	return output(t, command(t, tool(t, "kubectl"), "kustomize", root+"deploy/k8s/"+overlay))
}

func newManifest(t *testing.T, overlay string) *manifest {
	m := &manifest{t: t, data: map[string]map[string]string{}}
	for documents := yaml.NewDecoder(strings.NewReader(render(t, overlay))); ; {
		o := &object{}
		err := documents.Decode(o)
		if errors.Is(err, io.EOF) {
			return m
		}
		require.NoError(t, err)
		require.NotEqual(t, "Secret", o.Kind, "an overlay holds no secret")
		if m.objects = append(m.objects, o); o.Kind == "ConfigMap" {
			m.data[o.Metadata.Name] = o.Data
		}
	}
}

func (m *manifest) ofKind(kinds ...string) []*object {
	return slices.DeleteFunc(slices.Clone(m.objects), func(o *object) bool { return !slices.Contains(kinds, o.Kind) })
}

func (m *manifest) workloads() []*object { return m.ofKind("Deployment", "StatefulSet") }

func (o *object) main() *containerSpec { return &o.Spec.Template.Spec.Containers[0] }

func (o *object) pods() (names []string) {
	for i := range max(o.Spec.Replicas, 1) {
		names = append(names, o.Metadata.Name+"-"+strconv.Itoa(i))
	}
	return names
}

func (o *object) selects(workload *object) bool {
	for label, value := range o.Spec.Selector {
		if workload.Spec.Template.Metadata.Labels[label] != value {
			return false
		}
	}
	return true
}

func (m *manifest) port(workload *object, name string) int {
	for _, port := range workload.main().Ports {
		if port.Name == name {
			return port.ContainerPort
		}
	}
	require.FailNow(m.t, workload.Metadata.Name+" has no port named "+name)
	return 0
}

// routes are what the cluster's DNS and Services would answer.
func (m *manifest) routes() map[string]string {
	routes := map[string]string{}
	for _, service := range m.ofKind("Service") {
		for _, workload := range slices.DeleteFunc(m.workloads(), func(o *object) bool { return !service.selects(o) }) {
			for _, port := range service.Spec.Ports {
				for _, pod := range workload.pods() {
					from, to := fmt.Sprint(service.Metadata.Name, ":", port.Port), fmt.Sprint(pod, ":", m.port(workload, port.TargetPort))
					if routes[from] = to; workload.Spec.ServiceName == service.Metadata.Name {
						routes[pod+"."+from] = to
					}
				}
			}
		}
	}
	return routes
}

// containers are those of the simpoll image, NSQ's first. An nsqd that started before nsqlookupd would take 15 s to find it.
func (m *manifest) containers() (all []*container) {
	nsq := m.ofKind("StatefulSet")
	slices.Reverse(nsq)
	for _, workload := range slices.Concat(nsq, m.ofKind("Deployment")) {
		if strings.HasPrefix(workload.main().Image, "simpoll") {
			for _, pod := range workload.pods() {
				all = append(all, m.container(workload, pod))
			}
		}
	}
	return all
}

func (m *manifest) container(workload *object, pod string) *container {
	const defaultGrace = 30
	spec, grace := workload.main(), cmp.Or(workload.Spec.Template.Spec.Grace, defaultGrace)
	c := &container{name: pod, env: map[string]string{}, mounts: map[string]string{}, grace: time.Duration(grace) * time.Second}
	for _, from := range spec.EnvFrom {
		maps.Copy(c.env, m.lookUp(from.ConfigMapRef.Name))
	}
	var references []string
	for _, variable := range spec.Env {
		if variable.ValueFrom.FieldRef.FieldPath == "metadata.name" {
			variable.Value = pod
		}
		c.env[variable.Name], references = variable.Value, append(references, "$("+variable.Name+")", variable.Value)
	}
	for _, arg := range slices.Concat(spec.Command, spec.Args) {
		c.command = append(c.command, strings.NewReplacer(references...).Replace(arg))
	}
	volumes := m.volumes(&workload.Spec.Template.Spec)
	for _, mount := range spec.VolumeMounts {
		c.mounts[mount.MountPath] = volumes[mount.Name]
	}
	for _, probe := range []probeSpec{spec.Liveness, spec.Readiness} {
		get := probe.HTTPGet
		c.probes = append(c.probes, fmt.Sprintf("%s://:%d%s", strings.ToLower(cmp.Or(get.Scheme, "HTTP")), m.port(workload, get.Port), get.Path))
	}
	return c
}

func (m *manifest) lookUp(name string) map[string]string {
	require.Contains(m.t, slices.Collect(maps.Keys(m.data)), name)
	return m.data[name]
}

// volumes gives a directory for each, with the files that it would have.
func (m *manifest) volumes(pod *podSpec) map[string]string {
	dirs := map[string]string{}
	for _, volume := range pod.Volumes {
		dirs[volume.Name] = m.t.TempDir()
		source := volume.Secret.SecretName + volume.ConfigMap.Name
		if source == "" {
			continue
		}
		files := m.lookUp(source)
		if len(volume.Secret.Items) > 0 {
			files = map[string]string{}
			for _, item := range volume.Secret.Items {
				files[item.Path] = m.lookUp(source)[item.Key]
			}
		}
		for name, text := range files {
			write(m.t, dirs[volume.Name], name, text)
		}
	}
	return dirs
}
