//! Tests of the library on text that is already extracted. Files and the model are tested in `tests/e2e/library.rs`.

use tempfile::TempDir;

use super::intake::Reading;
use super::*;
use crate::base::component::Components;
use crate::base::config::Config;
use crate::base::model::{ChunkId, CrewId, DocumentId, Login, Newcomer, OWNER_CREW, Secret, Time};
use crate::base::process::Supervisor;
use crate::library::extract::{Extracted, Place, Section};

/// Opens a library. Several that are opened on one folder behave like the processes of one home.
fn open(home: &TempDir) -> Library {
    let supervisor = Supervisor::new(home.path().join("run")).unwrap();
    let components = Components::new(home.path().join("components"), supervisor.clone());
    Library::new(LibraryParts {
        store: Store::open(&home.path().join("database")).unwrap(),
        extractor: Extractor::new(supervisor.clone(), components.clone()),
        embedder: Embedder::new(supervisor, components, &Config::default()),
        folder: home.path().join("index"),
        lang: Lang::En,
    })
}

fn write(library: &Library, crew: CrewId, pages: &[&str]) -> DocumentId {
    let sections =
        (1..).zip(pages).map(|(number, text)| Section { place: Place::Page(number), text: text.to_string() });
    let extracted = Extracted { sections: sections.collect(), ..Extracted::default() };
    let digest = pages.concat().into_bytes();
    library.write(&Reading::new(crew, Path::new("a.pdf"), digest, extracted)).unwrap()
}

fn put(library: &Library, crew: CrewId, name: &str, pages: &[&str]) -> DocumentId {
    let id = write(library, crew, pages);
    library.0.store.finish_document(crew, id).unwrap();
    library.0.store.add_upload(crew, id, Path::new(name), name, Time(0)).unwrap();
    id
}

async fn find(library: &Library, crew: CrewId, text: &str, only: Option<DocumentId>) -> Vec<Hit> {
    library.search(crew, Query { text: text.to_owned(), most: 9, only, wait_for_model: true }).await.unwrap()
}

async fn files_with(library: &Library, text: &str) -> Vec<String> {
    find(library, OWNER_CREW, text, None).await.into_iter().map(|hit| hit.file).collect()
}

#[tokio::test]
async fn a_crew_neither_sees_nor_is_ranked_by_anothers_files() {
    let home = TempDir::new().unwrap();
    let library = open(&home);
    let login = Login { user_id: "guest".into(), bot_id: "bot".into(), token: Secret::new(""), base_url: None };
    let guest =
        library.0.store.save_login(&login, &Newcomer::Guest { name: None, may_run_unconfined: false }).unwrap().chat;
    let guest = library.0.store.chat(guest).unwrap().crew;
    let ours = put(&library, OWNER_CREW, "ours", &["the rent is high", "the roof leaks"]);
    let before = find(&library, OWNER_CREW, "rent deposit", None).await;
    put(&library, guest, "theirs", &["rent and deposit", "rent"]);
    assert_eq!(find(&library, OWNER_CREW, "rent deposit", None).await, before);

    assert_eq!(find(&library, guest, "roof", None).await, []);
    assert_eq!(find(&library, guest, "rent", Some(ours)).await, []);
    assert_eq!(library.text(guest, ours, 0, 99).unwrap(), "");
    assert_eq!(library.document_at(guest, Path::new("ours")).unwrap(), None);
    library.remove(guest, ours).and_then(|()| library.clear(guest)).unwrap();
    assert_eq!([guest, OWNER_CREW].map(|crew| library.has_documents(crew).unwrap()), [false, true]);
}

#[tokio::test]
async fn what_one_process_changes_another_finds_at_once() {
    let home = TempDir::new().unwrap();
    let (daemon, command) = (open(&home), open(&home));
    let first = put(&daemon, OWNER_CREW, "first", &["rent"]);
    assert_eq!(files_with(&daemon, "rent").await, ["first"]);
    let second = put(&command, OWNER_CREW, "second", &["roof", "rent"]);
    command.settle(OWNER_CREW).await.unwrap();
    assert_eq!(files_with(&daemon, "rent").await, ["second", "first"]);
    let only: Vec<_> = find(&daemon, OWNER_CREW, "rent", Some(second)).await.into_iter().map(|hit| hit.place).collect();
    assert_eq!(only, [Place::Page(2)]);

    command.remove(OWNER_CREW, first).unwrap();
    assert_eq!(files_with(&daemon, "rent").await, ["second"]);
    assert_eq!(daemon.document_at(OWNER_CREW, Path::new("first")).unwrap(), None);
    daemon.clear(OWNER_CREW).unwrap();
    daemon.settle(OWNER_CREW).await.unwrap();
    assert_eq!(daemon.0.store.chunks(second, 0..9).unwrap(), []);
    assert!(!home.path().join("index/1").exists());
}

#[tokio::test]
async fn a_document_whose_writing_was_cut_short_is_never_seen_and_goes_later() {
    let home = TempDir::new().unwrap();
    let library = open(&home);
    put(&library, OWNER_CREW, "whole", &["rent"]);
    let cut_short = write(&library, OWNER_CREW, &["rent rent"]);
    assert_eq!(files_with(&library, "rent").await, ["whole"]);
    let abandoned_after =
        |hours| library.0.store.abandoned_documents(Time::now() + Duration::from_hours(hours)).unwrap();
    assert_eq!([0, 2].map(abandoned_after), [vec![], vec![cut_short]]);
}

#[tokio::test]
async fn stretches_of_text_follow_each_other_without_gap_or_overlap() {
    let home = TempDir::new().unwrap();
    let library = open(&home);
    let page: String = (0..400).map(|number| format!("第{number}句。")).collect();
    let id = put(&library, OWNER_CREW, "long", &[&page, "完"]);
    let text = |from, most| library.text(OWNER_CREW, id, from, most).unwrap();
    assert_eq!(text(0, usize::MAX), format!("[page 1]\n{page}\n\n[page 2]\n完"));
    let stretches: String = (0..9).map(|number| text(number * 333, 333).replace("[page 1]\n", "")).collect();
    assert_eq!(stretches, format!("{page}\n\n[page 2]\n完"));
    assert_eq!(text(usize::MAX, 1), "");
}

#[tokio::test]
async fn removed_files_have_no_say_in_the_scores() {
    let home = TempDir::new().unwrap();
    let library = open(&home);
    let pages = [&["rent and deposit"][..], &["rent"; 40]].concat();
    put(&library, OWNER_CREW, "kept", &pages);
    let removed = put(&library, OWNER_CREW, "removed", &["deposit", "deposit"]);
    library.settle(OWNER_CREW).await.unwrap();
    library.remove(OWNER_CREW, removed).unwrap();
    let other_home = TempDir::new().unwrap();
    let fresh = open(&other_home);
    put(&fresh, OWNER_CREW, "kept", &pages);
    assert_eq!(
        find(&library, OWNER_CREW, "rent deposit", None).await,
        find(&fresh, OWNER_CREW, "rent deposit", None).await
    );
}

#[tokio::test]
async fn a_library_too_large_to_read_every_vector_gives_the_nearest_chunks_all_the_same() {
    let home = TempDir::new().unwrap();
    let (library, mut random) = (open(&home), fastrand::Rng::with_seed(1));
    let mut unit_vector = || {
        let values: Vec<_> = (0..384).map(|_| random.f32() - 0.5).collect();
        let length = values.iter().map(|value| value * value).sum::<f32>().sqrt();
        values.into_iter().map(|value| value / length).collect::<Vec<_>>()
    };
    let (pages, question): (Vec<_>, _) = ((0..5000).map(|number| format!("p{number}")).collect(), unit_vector());
    let large = put(&library, OWNER_CREW, "large", &pages.iter().map(String::as_str).collect::<Vec<_>>());
    put(&library, OWNER_CREW, "without vectors", &["zebra"]);
    let packed: Vec<_> = pages.iter().map(|_| vectors::pack(&[unit_vector()])).collect();
    let best_five = |text: &str| {
        let query = Query { text: text.to_owned(), most: 5, only: None, wait_for_model: true };
        let find = |crew_index: &mut CrewIndex| library.find(OWNER_CREW, crew_index, &query, Some(question.clone()));
        library.with_crew_index(OWNER_CREW, find).unwrap().into_iter().take(5).map(|hit| hit.text).collect::<Vec<_>>()
    };
    // The vectors come while it is being searched.
    for made in [0..10, 10..4000, 4000..5000] {
        library.0.store.add_vectors(ChunkId::of(large, made.start), &library.model(), &packed[made.clone()]).unwrap();
        let probe = vectors::Probe::new(&question);
        let nearest = rank::best(packed[..made.end].iter().map(|one| probe.similarity(one).unwrap()).enumerate(), 5);
        assert_eq!(best_five("unheard"), nearest.into_iter().map(|(row, _)| pages[row].clone()).collect::<Vec<_>>());
        assert_eq!(best_five("zebra")[0], "zebra");
    }
}
