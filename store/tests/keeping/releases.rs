//! `store/tests/releases` has a backup made by each release. Every later version must open them all.

use std::{fs, path::Path};

use bunseki_engine::{Action, Event};
use bunseki_store::{Anchor, AuditFilter};
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use crate::database::Database;

#[tokio::test]
async fn every_releases_backup_opens() {
    let releases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/releases");
    assert!(releases.join(env!("CARGO_PKG_VERSION")).exists(), "docs/backup.md says how to add this version's");
    for release in fs::read_dir(releases).unwrap() {
        let folder = release.unwrap().path();
        println!("{}", folder.display());
        let database = Database::empty("release").await;
        database.as_owner(&fs::read_to_string(folder.join("database.sql")).unwrap()).await;
        database.set_up("service").await.unwrap();
        check_runs(&database, &folder).await;
        check_trail(&database, &folder).await;
    }
}

async fn check_runs(database: &Database, folder: &Path) {
    let store = &database.store;
    let unpacked = |path: &str| zstd::decode_all(fs::File::open(folder.join(path)).expect(path)).expect(path);
    let is_stored = |path: &str| path.ends_with(&hex::encode(Sha256::digest(unpacked(path))));
    let named = "SELECT 'files/' || sha256 FROM conversation_files UNION SELECT 'files/' || sha256 FROM uploads
                 UNION SELECT 'checkpoints/' || sha256 FROM checkpoints";
    let named = database.texts(named).await;
    assert!(!named.is_empty() && named.iter().all(|path| is_stored(path)));

    let (mut finished, mut waiting, mut erased) = (0, 0, 0);
    for id in database.texts("SELECT id::text FROM runs").await {
        let run = store.run(id.parse().unwrap()).await.unwrap().unwrap();
        let Some(folded) = store.fold(&run).await.unwrap() else {
            erased += 1;
            continue;
        };
        assert_eq!(folded.state.run.end.is_some(), run.finished);
        if run.finished {
            finished += 1;
        } else {
            assert!(matches!(folded.state.next(), Action::Wait));
            waiting += 1;
        }
        for entry in store.entries_after(run.id, 0).await.unwrap() {
            let files = match &entry.event {
                Event::Requested(plan) => &plan.inputs[..],
                Event::Outcome(outcome) => outcome.product.as_ref().map_or(&[][..], |product| product.files()),
                _ => &[],
            };
            assert!(files.iter().all(|file| named.contains(&format!("files/{}", file.sha256))));
        }
    }
    assert!(finished > 0 && waiting > 0 && erased > 0);
}

async fn check_trail(database: &Database, folder: &Path) {
    let anchor: Anchor = serde_json::from_slice(&fs::read(folder.join("anchor.json")).unwrap()).unwrap();
    assert!(anchor.head.seal > 0);
    database.write_row().await;
    let anchor = database.seal(Some(&anchor)).await;
    let verified = database.store.verify_audit(Some(&anchor), Timestamp::MIN).await.unwrap();
    let rows: Vec<serde_json::Value> = database.store.audit_page(&AuditFilter::default()).await.unwrap();
    assert_eq!((verified.is_intact(), verified.intact_rows), (true, rows.len() as u64), "{verified:?}");
}
