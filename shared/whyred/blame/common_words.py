"""Words that errors and diffs share by chance, and that are therefore no evidence."""

_WORDS = """
__init__ __main__ __name__ a about access action actions actual add added after again all allowed already also
always an and another any append are arg args argument arguments as assert assert_eq assertequal assertequals
assertfalse assertion assertionerror assertraises assertthat asserttrue at attempt attribute attributeerror
available bad base be because been before being between body bool boolean both break build building built but
by byte bytes cache call called can cannot case catch char character check checks class client close closed
code column command compile complete completed config configuration conflict connect connection const constant
content context continue copy could count create created current data debug declared def default define
defined definition delete denied dependencies dependency deprecated description detail details dev device dict
did different directory distribution do does done double download during each element else empty end entry
enum env environment equal equals err error errors event exceeded except exception exec execute execution
exist exists exit exited expect expected export exported expression fail failed failing fails failure failures
false fatal fetch field file files final find first float fn for format found from func function functions get
github gitlab given global got had has have header help here host http https id if illegalargumentexception
illegalstateexception image implement import importerror in include index indexerror info init input install
installed instance instead int integer interface internal into invalid is issue it item items its javascript
job just key keyerror keyword kwargs last latest left len length let lib library like limit line lines link
list load local lock log long macos main make many map match matches matching max maximum may member memory
message method min minutes mismatch missing mode model module modulenotfounderror more must name named
nameerror names need needs never new next nil no node_modules non none nonetype not note notfound nothing null
nullpointerexception number obj object of off ok old on one only open operation option options or oserror
other out output over package packages param parameter params parse pass passed path permission platform
please positional print private process project properties property provided pub public pull push raise range
read reason receive received ref reference referenceerror refused release remote remove repo repository
request require required requirement requirements requires resolve resolved resource response result results
retry return returned returns right root run runner running runs runtime runtimeerror runtimeexception same
satisfies scope script seconds see self server service set setup sha256 shared shell short should signal
site-packages size size_t skip some source space src stack start started startup state static status std step
stopped storage str string struct success such support supported symbol syntax syntaxerror system take takes
target task temp template test tests text than that the their then there these this throw time timed timeout
tmp to tobe toequal token too tool top tostring total trace true try two type typeerror types typescript
unable undeclared undefined unexpected unknown unresolved unsupported until unused up update url use used user
uses using util utils val valid value valueerror values var variable version versions via void want wanted
warn warning was were what when where which while will with within without work would write wrong yet you your
"""
COMMON_WORDS = frozenset(_WORDS.split())
# File names that many folders hold, so that the name alone picks out none.
COMMON_STEMS = frozenset(
    {"__init__", "__main__", "app", "base", "common", "config", "conftest", "core", "helpers", "index", "lib"}
    | {"main", "mod", "setup", "test", "tests", "types", "util", "utils"}
    | {"cargo", "changelog", "cmakelists", "makefile", "meson", "package", "pom", "readme"}
)
# Half of all commits link to these. Each is the label before a host's last dot.
COMMON_SITES = frozenset(
    {"github", "githubusercontent", "pypi", "pythonhosted", "npmjs", "yarnpkg"}
    | {"docker", "ghcr", "crates", "golang"}
)
# Parts of packages' names that say nothing of which package it is.
COMMON_IN_PACKAGE_NAMES = frozenset(
    {"com", "org", "net", "www", "apache", "google", "eclipse", "microsoft", "golang", "gopkg", "codehaus"}
    | {"java", "javax", "jakarta", "python", "node", "rust", "lang", "maven", "gradle", "plugin", "plugins"}
    | {"api", "sdk", "spi", "impl", "core", "common", "commons", "tools", "parent", "bom", "starter", "cloud"}
    | {"annotation", "annotations", "framework", "testing", "web", "json", "xml", "sql", "jdbc", "driver"}
)
# Well-known packages on PyPI whose module has quite another name.
IMPORT_NAMES = {
    "attrs": "attr",
    "beautifulsoup4": "bs4",
    "grpcio": "grpc",
    "opencv-python": "cv2",
    "pillow": "pil",
    "pycryptodome": "crypto",
    "scikit-image": "skimage",
    "scikit-learn": "sklearn",
    "setuptools": "pkgresources",
}
# Well-known Maven artifacts whose classes' package shares no telling word with their name.
JAVA_PACKAGES = {
    "guava": "com.google.common",
    "guice": "com.google.inject",
    "httpclient": "org.apache.http",
    "httpcore": "org.apache.http",
    "jaxb-api": "javax.xml.bind",
    "jsr305": "javax.annotation",
    "reload4j": "org.apache.log4j",
}
