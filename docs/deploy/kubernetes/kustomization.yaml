apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [broker.yaml, workers.yaml, reader.yaml]
images:
  - {name: chunkline, newName: registry.example.com/chunkline, newTag: latest}   # yours, from the Containerfile
