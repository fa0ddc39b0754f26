//! A model hub on loopback that serves one folder, with a fault for each of its first requests.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    net::{TcpListener, TcpStream},
    path::{Path, PathBuf},
    sync::Arc,
    thread,
};

use parking_lot::Mutex;

const REPOSITORY: &str = "/sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2/resolve/";

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    CutAfter(u64),
    StallAfter(u64),
    IgnoreRange,
    Corrupt,
    Forbid,
}

/// Each is a file's name and the first byte that was asked for.
type Requests = Mutex<Vec<(String, u64)>>;

pub struct Hub {
    pub url: String,
    requests: Arc<Requests>,
}

impl Hub {
    pub fn serve<const N: usize>(folder: PathBuf, faults: [Fault; N]) -> Hub {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let hub = Hub { url: format!("http://{}/", listener.local_addr().unwrap()), requests: Arc::default() };
        let (requests, mut faults) = (hub.requests.clone(), faults.into_iter());
        thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                // It fails when the client has been killed.
                let _ = respond(connection, &folder, &mut faults, &requests);
            }
        });
        hub
    }

    pub fn requests(&self) -> Vec<(String, u64)> {
        self.requests.lock().clone()
    }
}

fn respond(
    mut connection: TcpStream,
    folder: &Path,
    faults: &mut impl Iterator<Item = Fault>,
    requests: &Requests,
) -> io::Result<()> {
    let head: Vec<_> =
        BufReader::new(&connection).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    if head[0].starts_with("HEAD / ") {
        return connection.write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n");
    }
    let fault = faults.next();
    let (_revision, name) =
        head[0].split(' ').nth(1).unwrap().strip_prefix(REPOSITORY).unwrap().split_once('/').unwrap();
    let asked = head.iter().find_map(|line| line.strip_prefix("range: bytes=")?.strip_suffix('-')?.parse().ok());
    requests.lock().push((name.to_owned(), asked.unwrap_or(0)));
    if fault == Some(Fault::Forbid) {
        return connection.write_all(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\nconnection: close\r\n\r\n");
    }

    let mut file = File::open(folder.join(name))?;
    let (size, start) = (file.metadata()?.len(), asked.filter(|_| fault != Some(Fault::IgnoreRange)));
    let status = match start {
        Some(start) => format!("206 Partial Content\r\ncontent-range: bytes {start}-{}/{size}", size - 1),
        None => "200 OK".to_owned(),
    };
    let length = size - file.seek(SeekFrom::Start(start.unwrap_or(0)))?;
    write!(connection, "HTTP/1.1 {status}\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n")?;
    match fault {
        Some(Fault::Corrupt) => io::copy(&mut io::repeat(0).take(length), &mut connection),
        Some(Fault::CutAfter(count)) => io::copy(&mut file.take(count), &mut connection),
        Some(Fault::StallAfter(count)) => {
            io::copy(&mut file.take(count), &mut connection)?;
            io::copy(&mut connection, &mut io::sink())
        }
        _ => io::copy(&mut file, &mut connection),
    }
    .map(drop)
}
