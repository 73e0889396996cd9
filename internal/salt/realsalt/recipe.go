package realsalt

import "strings"

// A recipe says what a release runs on. Salt is installed without its declared
// dependencies: old releases set no upper bounds, and new ones compile a library
// that neither daemon needs.
type recipe struct {
	pythons  []string // minor versions, best first
	packages []string
}

func recipeFor(release Release) recipe {
	const modern = "Jinja2 msgpack PyYAML looseversion packaging distro cryptography cherrypy jmespath croniter "
	const python2 = "Jinja2<2.11 MarkupSafe<2 PyYAML<5.4 pyzmq==16.0.2 pycrypto==2.6.1 futures cherrypy<18 "
	const early3 = "Jinja2<3.1 MarkupSafe<2.1 msgpack<1.1 pyzmq<23 importlib-metadata<5 PyYAML jmespath distro contextvars pycryptodomex cherrypy packaging "
	pyzmq := "pyzmq"
	if release.AuthVersion() < 3 {
		pyzmq = "pyzmq<26"
	}
	switch {
	case release.Major >= 3008:
		return newRecipe("3.11 3.10 3.12", modern+"pyzmq tornado xxhash")
	case release.Major == 3007:
		return newRecipe("3.10 3.11", modern+"tornado xxhash pycryptodomex aiohttp "+pyzmq)
	case release.Major == 3006:
		return newRecipe("3.10 3.9 3.8", modern+"pycryptodomex "+pyzmq)
	case release.Major >= 3003:
		return newRecipe("3.8 3.9", early3)
	case release.Major >= 3001:
		return newRecipe("3.8 3.7", early3)
	case release.Major == 3000:
		return newRecipe("2.7", python2+"msgpack==0.6.2 singledispatch backports_abc")
	}
	return newRecipe("2.7", python2+"msgpack-python==0.4.8 tornado==4.2.1")
}

func newRecipe(pythons, packages string) recipe {
	// With setproctitle each of a master's processes shows its role, which is how workers are found.
	return recipe{strings.Fields(pythons), strings.Fields(packages + " psutil setproctitle requests")}
}
