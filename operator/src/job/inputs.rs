//! Stores each input under its hash before the run starts, so that a later change to its source cannot alter the run.

use bunseki_api::internal::Import;
use bunseki_crds::{AnalysisJobSpec, job::KeyRef};
use bunseki_engine::File;
use bunseki_service::{Access, Stamp};
use futures::future::try_join_all;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::Api;

use super::{Services, resolve::Obstacle};
use crate::{conditions::Cause, gateway};

pub async fn store(spec: &AnalysisJobSpec, stamp: &Stamp, services: &Services) -> Result<Vec<File>, Obstacle> {
    try_join_all((0..spec.inputs.len()).map(|index| store_one(index, spec, stamp, services))).await
}

async fn store_one(index: usize, spec: &AnalysisJobSpec, stamp: &Stamp, services: &Services) -> Result<File, Obstacle> {
    let input = &spec.inputs[index];
    let name = input.name.clone();
    if let Some(source) = input.bucket.clone() {
        let import = Import { profile: spec.profile.clone(), bucket: source.name, path: source.path };
        let cause = |reason, message| Cause::new(reason, format!("spec.inputs[{index}].bucket: {message}"));
        return match services.gateway.import(&import).await {
            Ok(stored) => Ok(File { name, sha256: stored.sha256, size: stored.size }),
            Err(gateway::Error::Refused(problem)) => Err(Obstacle::Refuse(cause(problem.code, problem.message))),
            Err(_) => Err(Obstacle::Wait(cause("BucketUnavailable".into(), "the bucket cannot be reached.".into()))),
        };
    }
    if let Some(source) = &input.config_map {
        let contents = read_config_map(&format!("spec.inputs[{index}].configMap"), source, stamp, services).await?;
        let stored = services.gateway.put_file(&contents).await?;
        return Ok(File { name, sha256: stored.sha256, size: stored.size });
    }
    let sha256 = input.upload.clone().unwrap_or_default();
    let unknown = || {
        let message = format!("spec.inputs[{index}].upload names no file that {} has uploaded.", stamp.requester.name);
        Obstacle::Refuse(Cause::new("UploadNotFound", message))
    };
    let size = services.store.upload_size(&stamp.requester.name, &sha256).await?.ok_or_else(unknown)?;
    Ok(File { name, sha256, size })
}

async fn read_config_map(
    field: &str,
    source: &KeyRef,
    stamp: &Stamp,
    services: &Services,
) -> Result<Vec<u8>, Obstacle> {
    let KeyRef { name, key } = source;
    let access = Access {
        verb: Some("get".into()),
        resource: Some("configmaps".into()),
        namespace: Some(stamp.namespace.clone()),
        name: Some(name.clone()),
        ..Access::default()
    };
    let api = Api::<ConfigMap>::namespaced(services.client.clone(), &stamp.namespace);
    let (allowed, found) = tokio::try_join!(stamp.requester.may(&services.client, access), api.get_opt(name))?;
    if !allowed {
        let message = format!("{field}: {} may not read ConfigMap {name}.", stamp.requester.name);
        return Err(Obstacle::Refuse(Cause::new("ConfigMapForbidden", message)));
    }
    let missing = |what| Obstacle::Wait(Cause::new("ConfigMapNotFound", format!("{field}: ConfigMap {name} {what}.")));
    let ConfigMap { data, binary_data, .. } = found.ok_or_else(|| missing("does not exist".into()))?;
    let text = data.and_then(|mut data| data.remove(key)).map(String::into_bytes);
    let contents = text.or_else(|| Some(binary_data?.remove(key)?.0));
    contents.ok_or_else(|| missing(format!("has no key {key}")))
}
