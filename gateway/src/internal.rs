//! The listener that the operator calls. `bunseki_api::internal` describes it.

mod door;

use std::sync::Arc;

use axum::{
    Json, Router,
    body::Body,
    extract::{Path, State},
    middleware,
    response::IntoResponse,
    routing::{get, post, put},
};
use bunseki_api::internal::{BLOBS, IMPORT, Import, PERFORM, Perform, Shelf, Stored};
use http::StatusCode;

use crate::{
    blobs::{self, Blobs, Contents},
    body,
    perform::Performer,
    problem::{Problem, Result},
    public::App,
    trigger,
};

pub fn router(performer: Performer, app: Arc<App>) -> Router {
    let door = door::Door::open(app.cluster.clone(), app.settings.operator_account.clone());
    let blobs = Router::new()
        .route("/{shelf}", put(put_blob))
        .route("/{shelf}/{sha256}", get(get_blob).delete(delete_blob))
        .with_state(app.blobs.clone());
    Router::new()
        .route(IMPORT, post(import).with_state((performer.clone(), app.settings.max_file_size.0)))
        .route(PERFORM, post(perform).with_state(performer))
        .nest(BLOBS, blobs)
        .merge(trigger::internal(app))
        .layer(middleware::from_fn_with_state(door, door::admit))
}

async fn perform(State(performer): State<Performer>, Json(call): Json<Perform>) -> impl IntoResponse {
    performer.perform(call).await.map(Json)
}

async fn import(State((performer, most)): State<(Performer, u64)>, Json(object): Json<Import>) -> Result<Json<Stored>> {
    performer.import(&object, most).await.map(Json)
}

async fn put_blob(State(blobs): State<Blobs>, Path(shelf): Path<Shelf>, body: Body) -> Result<Json<Stored>> {
    blobs.put_packed(shelf, body::chunks(body)).await.map(Json).map_err(Problem::of_storage)
}

async fn get_blob(State(blobs): State<Blobs>, Path((shelf, sha256)): Path<(Shelf, String)>) -> Result<Contents> {
    if !blobs::is_sha256(&sha256) {
        return Err(Problem::not_found("file"));
    }
    blobs.get_packed(shelf, &sha256).await.map_err(Problem::of_storage)
}

async fn delete_blob(State(blobs): State<Blobs>, Path((shelf, sha256)): Path<(Shelf, String)>) -> Result<StatusCode> {
    if shelf != Shelf::Checkpoints {
        return Err(Problem::forbidden("only checkpoints can be deleted"));
    }
    blobs.delete(shelf, &sha256).await.map_err(Problem::of_storage)?;
    Ok(StatusCode::NO_CONTENT)
}
